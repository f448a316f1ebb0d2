# Fu et al.'s experiment on open data: half of SciERC, with SemEval-2018 Task 7 as the second schema.
# Name your copies with --data scierc=dygie:PATH semeval2018=PATH
data: [scierc=dygie:corpora/scierc, semeval2018=corpora/semeval2018]
credit: SciERC, by Luan et al. (2018), and SemEval-2018 Task 7, by Gábor et al. (2018). Neither states a licence.
model: gru
symmetric: [COMPARE, CONJUNCTION]
train_fraction: {scierc: 0.5}
main_schema: scierc
output_dir: runs/scierc-multitask
seeds: [0, 1, 2]
variants:
  - {name: Supervised, corpora: [scierc]}
  - {name: Pretraining, corpora: [scierc], pretrain: {corpora: [semeval2018]}}
  - {name: Multi-task, loss_weights: {semeval2018: 0.5}}
  - {name: Multi-task with the adversary, loss_weights: {semeval2018: 0.5}, adversary_weight: 0.01}
