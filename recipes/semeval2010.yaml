# Every family on SemEval-2010 Task 8. For the official release: --data semeval2010=semeval2010:PATH
data: [semeval2010=SemEvalWorkshop/sem_eval_2010_task_8]
credit: SemEval-2010 Task 8, by Hendrickx et al. (2010), under CC BY 3.0.
output_dir: runs/semeval2010
metric: macro_f1
seeds: [0, 1, 2]
variants:
  - {name: fcm, model: fcm}
  - {name: lrfcm, model: lrfcm}
  - {name: loglinear, model: loglinear}
  - {name: lrfcm+loglinear, model: lrfcm+loglinear}
  - {name: gru, model: gru}
  - {name: cnn, model: cnn}
  - {name: transformer, model: transformer}
  - {name: transformer-base, model: transformer, backbone: FacebookAI/roberta-base, num_train_epochs: 3, seeds: [0]}
