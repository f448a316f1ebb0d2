# Every family on SciERC. Name your copy with --data scierc=dygie:PATH
data: [scierc=dygie:corpora/scierc]
credit: SciERC, by Luan et al. (2018). It states no licence.
symmetric: [COMPARE, CONJUNCTION]
output_dir: runs/scierc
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
