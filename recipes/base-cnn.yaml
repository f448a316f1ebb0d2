# A base to start a new schema from. `make base` writes the corpus and trains this.
data: [redocred=runs/base/corpus]
credit: Re-DocRED, by Tan et al. (2022), after DocRED, by Yao et al. (2019). MIT licence; the text is Wikipedia's.
label_descriptions: recipes/base-labels.yaml
model: cnn
num_train_epochs: 6
output_dir: runs/base/cnn
validation_share: 0.02
