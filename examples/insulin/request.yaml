model: google/flan-t5-small
task: {name: on-insulin, labels: [No, Yes]}
variants: {file: wordings.csv}
dataset: {files: [notes.csv]}
