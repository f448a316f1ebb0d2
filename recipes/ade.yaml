# The first of SpERT's ten folds of ADE. Name your copy with --data ade=spert:PATH
data: [ade=spert:corpora/ade]
credit: ADE, by Gurulingappa et al. (2012), split as in Eberts and Ulges's SpERT. It states no licence.
output_dir: runs/ade
seeds: [0]
variants:
  - {name: lrfcm+loglinear, model: lrfcm+loglinear}
  - {name: cnn, model: cnn}
  - {name: transformer, model: transformer}
