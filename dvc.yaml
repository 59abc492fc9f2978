# A stage's file in data/fingerprints stands for its params, its code and `source`. If a stage listed
# its params here, DVC would stop at any that params.yaml leaves out. See docs/pipeline.md.
stages:
  fingerprint:
    desc: Validate the params, and hash the settings, code, libraries and recordings of each stage
    cmd: python -m stages.fingerprint
    always_changed: true
    params:
      - params.yaml:
    outs:
      - data/fingerprints:
          persist: true

  download:
    desc: Fetch or read the corpus, and bring its audio to one rate and level
    cmd: python -m stages.download
    deps:
      - data/fingerprints/download.json
    outs:
      - data/corpus

  phonemize:
    desc: Transcripts to phones, with stress, word boundaries and punctuation
    cmd: python -m stages.phonemize
    deps:
      - data/fingerprints/phonemize.json
      - data/corpus/utterances.parquet
    outs:
      - data/phones.parquet

  align:
    desc: Find when each phone starts and ends
    cmd: python -m stages.align
    deps:
      - data/fingerprints/align.json
      - data/corpus
      - data/phones.parquet
    outs:
      - data/alignments

  features:
    desc: Audio to frames
    cmd: python -m stages.features
    deps:
      - data/fingerprints/features.json
      - data/corpus
    outs:
      - data/features

  dataset:
    desc: Reject, trim, split and take statistics
    cmd: python -m stages.dataset
    deps:
      - data/fingerprints/dataset.json
      - data/corpus/utterances.parquet
      - data/corpus/rejects.parquet
      - data/phones.parquet
      - data/alignments
      - data/features
    outs:
      - data/dataset

  train_phase1:
    desc: Train a new network under strong noise
    cmd: python -m stages.train 1
    deps:
      - data/fingerprints/train_phase1.json
      - data/dataset/config.json
      - data/dataset/train
      - data/dataset/validation
    outs:
      - models/phase1.pt
      - reports/phase1/loss.csv
      - reports/dvclive/phase1
    metrics:
      - reports/phase1/summary.json

  train_phase2:
    desc: Continue from its best weights, under weaker noise
    cmd: python -m stages.train 2
    deps:
      - data/fingerprints/train_phase2.json
      - models/phase1.pt
      - data/dataset/config.json
      - data/dataset/train
      - data/dataset/validation
    outs:
      - models/phase2.pt
      - reports/phase2/loss.csv
      - reports/dvclive/phase2
    metrics:
      - reports/phase2/summary.json

  train_vocoder:
    desc: Adapt the learned vocoder to the recordings and to the network's frames
    cmd: python -m stages.train_vocoder
    deps:
      - data/fingerprints/train_vocoder.json
      - models/phase2.pt
      - data/corpus
      - data/dataset
    outs:
      - models/vocoder.npz
      - reports/dvclive/vocoder

  vocode:
    desc: Make the voice file, and have it speak the held-out sentences
    cmd: python -m stages.vocode
    deps:
      - data/fingerprints/vocode.json
      - models/phase2.pt
      - models/vocoder.npz
      - data/corpus
      - data/dataset
    outs:
      - models/voice.vloop:
          persist: true  # a failed run leaves the earlier voice
      - reports/samples

  evaluate:
    desc: Score the samples and write the report
    cmd: python -m stages.evaluate
    deps:
      - data/fingerprints/evaluate.json
      - reports/samples
      - reports/phase1/loss.csv
      - reports/phase2/loss.csv
      - data/corpus
      - data/dataset
    outs:
      - reports/index.html
      - reports/scores.json
    metrics:
      - reports/metrics.json

plots:
  - reports/phase1/loss.csv:
      title: Phase 1 loss
      x: step
      y: [train, validation]
  - reports/phase2/loss.csv:
      title: Phase 2 loss
      x: step
      y: [train, validation]
  - reports/dvclive:
      x: step
