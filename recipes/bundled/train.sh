#!/usr/bin/env bash
# Train the bundled model into WORK/model, on a GPU. Run it from the repository's root:
#   ./run recipes/bundled/train.sh LABELLED WORK
# LABELLED holds docred/{train_annotated,dev_of_redocred_dev}.json.gz, redocred/dev.json.gz, fewrel/ and
# knowledgenet/human_readable.zip. Run it again to resume.
#
# RECIPE=base makes a base-size model from the same labels, in WORK/base.
set -euo pipefail
labelled=${1:?give the folder of labelled data} work=${2:?give a folder to work in}
data=$work/data teacher=$work/teacher

[ -f "$data/stories.jsonl" ] || python -m recipes.bundled.prepare "$labelled" "$data"
[ -f "$teacher/config.json" ] ||
  kg train "$data"/{docred,redocred,crops,sentences,stories,written}.jsonl \
    --dev "$data/validation.jsonl" --recipe recipes/bundled/teacher.toml -o "$teacher"

[ -f "$data/medleys.jsonl" ] || python -m recipes.bundled.partial "$labelled" "$teacher" "$data"
[ -f "$data/variants/10.jsonl" ] || python -m recipes.bundled.distil "$teacher" "$data" {0..10}

kg train "$data"/{completed,redocred,excerpts,written,sentences,stories,fewrel,knowledgenet,medleys}.jsonl \
  "$data/variants" --dev "$data/validation.jsonl" \
  --recipe "recipes/bundled/${RECIPE:-final}.toml" -o "$work/${RECIPE:-model}"
