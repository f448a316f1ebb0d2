# Table 1 of Fu et al. (2018) on open data: 100 sentences of CoNLL04, with Re-DocRED as the second schema. Lambda is its loss weight.
# scripts/base_corpus.py writes runs/base/corpus. For SpERT's files: --data conll04=spert:PATH redocred=runs/base/corpus
data: [conll04=DFKI-SLT/conll04, redocred=runs/base/corpus]
credit: CoNLL04, by Roth and Yih (2004), which states no licence, and Re-DocRED, by Tan et al. (2022), under the MIT licence.
model: gru
find_mentions: false
train_fraction: {conll04: 0.1084, redocred: 0.15}
validation_share: 0.03
main_schema: conll04
output_dir: runs/fu2018-open
seeds: [0, 1, 2]
variants:
  - {name: Supervised, corpora: [conll04]}
  - {name: Pretraining, corpora: [conll04], pretrain: {corpora: [redocred], num_train_epochs: 8}}
  - name: Multi-task
    grid: {loss_weights: [{redocred: 0.2}, {redocred: 0.5}, {redocred: 0.8}]}
  - name: Multi-task with the adversary
    loss_weights: {redocred: 0.5}
    grid: {adversary_weight: [0.001, 0.01]}
