# Every family on CoNLL04. For SpERT's files: --data conll04=spert:PATH
data: [conll04=DFKI-SLT/conll04]
credit: CoNLL04, by Roth and Yih (2004), split as in Eberts and Ulges's SpERT. It states no licence.
output_dir: runs/conll04
seeds: [0, 1, 2]
variants:
  - {name: fcm, model: fcm}
  - {name: lrfcm, model: lrfcm}
  - {name: loglinear, model: loglinear}
  - {name: lrfcm+loglinear, model: lrfcm+loglinear}
  - {name: gru, model: gru}
  - {name: cnn, model: cnn}
  - {name: transformer, model: transformer}
  - {name: transformer-base, model: transformer, backbone: FacebookAI/roberta-base, seeds: [0]}
