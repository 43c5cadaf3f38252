#!/usr/bin/env bash
# Train a large teacher on a GPU, and from its labels a base-size model, into WORK/base:
#   ./run recipes/bundled/gpu/train.sh LABELLED WORK
# The arguments are those of ../train.sh, with a WORK of its own. SIZE=small makes one of the bundled size.
set -euo pipefail
labelled=${1:?give the folder of labelled data} work=${2:?give a folder to work in}
data=$work/data teacher=$work/teacher size=${SIZE:-base}

[ -f "$data/stories.jsonl" ] || python -m recipes.bundled.prepare "$labelled" "$data"
[ -f "$teacher/config.json" ] ||
  kg train "$data"/{docred,redocred,crops,sentences,stories,written}.jsonl \
    --dev "$data/validation.jsonl" --recipe recipes/bundled/gpu/teacher.toml -o "$teacher"

[ -f "$data/medleys.jsonl" ] || python -m recipes.bundled.partial "$labelled" "$teacher" "$data"
[ -f "$data/variants/10.jsonl" ] || python -m recipes.bundled.distil "$teacher" "$data" {0..10}

kg train "$data"/{completed,redocred,excerpts,written,sentences,stories,fewrel,knowledgenet,medleys}.jsonl \
  "$data/variants" --dev "$data/validation.jsonl" \
  --recipe "recipes/bundled/gpu/$size.toml" -o "$work/$size"
