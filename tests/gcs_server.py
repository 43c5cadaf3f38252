"""As much of Google Cloud Storage's JSON API as a build uses, for the real client to talk to."""

import base64
import re
from urllib.parse import unquote

import flask
import google_crc32c


def make_app(objects):
    """Serves one bucket, whose content is the dict `objects`."""
    app, request = flask.Flask(__name__), flask.request
    one = "/storage/v1/b/<bucket>/o/<path:name>"

    def describe(name):
        if name not in objects:
            flask.abort(404)
        checksum = base64.b64encode(google_crc32c.Checksum(objects[name]).digest()).decode()
        size = len(objects[name])
        return {"name": name, "size": size, "crc32c": checksum, "updated": "2026-01-01T00:00:00.000Z"}

    @app.get("/storage/v1/b/<bucket>/o")
    def listing(bucket):
        prefix = request.args.get("prefix", "")
        return {"items": [describe(name) for name in sorted(objects) if name.startswith(prefix)]}

    @app.get(one)
    def metadata(bucket, name):
        return describe(name)

    @app.get(f"/download{one}")
    def download(bucket, name):
        size = describe(name)["size"]
        return flask.Response(objects[name]).make_conditional(request, True, size)

    @app.post("/upload/storage/v1/b/<bucket>/o")
    def start_upload(bucket):
        return "", {"Location": flask.url_for("upload", name=request.json["name"], _external=True)}

    @app.put("/session")
    def upload():
        objects[request.args["name"]] = request.get_data()
        return describe(request.args["name"])

    @app.post(f"{one}/copyTo/b/<_>/o/<path:target>")
    def copy(bucket, name, _, target):
        objects[target] = objects[describe(name)["name"]]
        return describe(target)

    @app.delete(one)
    def delete(bucket, name):
        del objects[describe(name)["name"]]
        return "", 204

    @app.post("/batch/storage/v1")
    def delete_batch():
        names = re.findall(r"^DELETE \S+/o/([^?\s]+)", request.get_data(as_text=True), re.MULTILINE)
        codes = [404 if objects.pop(unquote(name), None) is None else 204 for name in names]
        parts = [f"--x\nContent-ID: <0>\n\nHTTP/1.1 {code} -\nContent-Length: 0\n\n\n" for code in codes]
        return "".join(parts) + "--x--", {"Content-Type": "multipart/mixed; boundary=x"}

    return app
