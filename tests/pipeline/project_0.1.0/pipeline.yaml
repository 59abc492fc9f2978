# No stage lists code or `source`: its file in data/fingerprints stands for them. See docs/pipeline.md.
stages:
  fingerprint:
    desc: Check the params, and note the code, libraries and recordings behind each stage
    cmd: python -m stages.fingerprint
    always_changed: true
    outs:
      - data/fingerprints:
          persist: true

  download:
    desc: Fetch or read the corpus, and bring its audio to one rate and level
    cmd: python -m stages.download
    params:
      - corpus
      - source
      - language
      - corpora  # all of it, or DVC would stop at a misspelled corpus before we can name the fix
    deps:
      - data/fingerprints/download.json
    outs:
      - data/corpus

  phonemize:
    desc: Transcripts to phones, with stress, word boundaries and punctuation
    cmd: python -m stages.phonemize
    params:
      - language
    deps:
      - data/fingerprints/phonemize.json
      - data/corpus/utterances.parquet
    outs:
      - data/phones.parquet

  align:
    desc: Find when each phone starts and ends
    cmd: python -m stages.align
    params:
      - language
      - aligner
      - mfa
      - ctc
    deps:
      - data/fingerprints/align.json
      - data/corpus
      - data/phones.parquet
    outs:
      - data/alignments

  features:
    desc: Audio to frames
    cmd: python -m stages.features
    params:
      - features
      - world
      - mel
      - linear
      - sample_rate
      - recipes.${recipe}.hop_ms
      - recipes.${recipe}.original
    deps:
      - data/fingerprints/features.json
      - data/corpus
    outs:
      - data/features

  dataset:
    desc: Reject, trim, split and take statistics
    cmd: python -m stages.dataset
    params:
      - language
      - dataset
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
    params:
      - noise
      - seed
      - fit.vector_steps
      - recipes.${recipe}.model
      - recipes.${recipe}.training
      - recipes.${recipe}.phase1
    deps:
      - data/fingerprints/train_phase1.json
      - data/dataset/config.json
      - data/dataset/train
      - data/dataset/validation
    outs:
      - models/phase1.pt
      - reports/phase1/loss.csv
    metrics:
      - reports/phase1/summary.json

  train_phase2:
    desc: Go on from its best weights, under weaker noise
    cmd: python -m stages.train 2
    params:
      - noise
      - seed
      - fit.network_steps
      - fit.network_rate
      - fit.whole_network
      - recipes.${recipe}.training
      - recipes.${recipe}.phase2
    deps:
      - data/fingerprints/train_phase2.json
      - models/phase1.pt
      - data/dataset/config.json
      - data/dataset/train
      - data/dataset/validation
    outs:
      - models/phase2.pt
      - reports/phase2/loss.csv
    metrics:
      - reports/phase2/summary.json

  train_vocoder:
    desc: Adapt the learned vocoder to the recordings and to the network's frames
    cmd: python -m stages.train_vocoder
    params:
      - vocoder
      - seed
      - fit.vocoder_steps
      - fit.vocoder_rate
      - recipes.${recipe}.original
      - recipes.${recipe}.vocoder
    deps:
      - data/fingerprints/train_vocoder.json
      - models/phase2.pt
      - data/corpus
      - data/dataset
    outs:
      - models/vocoder.npz

  vocode:
    desc: Make the voice file, and have it speak the held-out sentences
    cmd: python -m stages.vocode
    params:
      - vocode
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
    params:
      - corpus
      - language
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
