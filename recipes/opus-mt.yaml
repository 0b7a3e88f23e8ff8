# One round on your own files, with the pair's OPUS-MT models. docs/recipe.md lists every setting.
source: en
target: de
output: ../runs/en-de
data:
  monolingual: {de: ../corpus/mono.de.gz}
  bitext: ../corpus/bitext  # bitext.en and bitext.de; a dev set is held out of it
