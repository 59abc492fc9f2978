# `make regression` fails when a figure in reports/metrics.json is under its min or over its max.
arctic:
  min: {mos: 4.35, similarity: 0.85, speaker_accuracy: 0.95}
  max: {wer: 0.095, mcd_db: 4.8, f0_rmse_hz: 22, voicing_error: 0.18, unfinished: 0}
demo:
  min: {mos: 3.8, similarity: 0.84, speaker_accuracy: 0.95}
  max: {wer: 0.145, mcd_db: 4.8, f0_rmse_hz: 40, voicing_error: 0.25, unfinished: 0}
