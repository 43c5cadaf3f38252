#!/usr/bin/env bash
# Train the bundled model into WORK/model. Run it from the repository's root:
#   ./run recipes/bundled/train.sh LABELLED WORK
# LABELLED holds docred/{train_annotated,dev_of_redocred_dev}.json.gz, redocred/dev.json.gz, fewrel/ and
# knowledgenet/human_readable.zip. Run it again to resume.
set -euo pipefail
labelled=${1:?give the folder of labelled data} work=${2:?give a folder to work in}
data=$work/data

stage() {
  [ -f "$work/$1/config.json" ] ||
    kg train "${@:2}" --dev "$data/validation.jsonl" --recipe "recipes/bundled/stages/$1.toml" -o "$work/$1"
}

[ -f "$data/stories.jsonl" ] || python -m recipes.bundled.prepare "$labelled" "$data"
common=("$data"/{redocred,sentences,stories}.jsonl)
stage first "${common[@]}" "$data"/{docred,crops}.jsonl

[ -f "$data/medleys.jsonl" ] || python -m recipes.bundled.partial "$labelled" "$work/first" "$data"
stage sentences "${common[@]}" "$data"/{docred,crops,fewrel,knowledgenet,medleys}.jsonl --from "$work/first"
stage documents "${common[@]}" "$data"/{docred,crops,written}.jsonl --from "$work/sentences"

[ -f "$data/excerpts.jsonl" ] || python -m recipes.bundled.distil "$work/documents" "$data" 0
stage model "${common[@]}" "$data"/{completed,written}.jsonl --from "$work/documents"
