"""The script of each stage of dvc.yaml, which calls its function in `voiceloop.pipeline.stages`.

Importing a script must run nothing: the first stage imports each, to call any `read_settings`.
"""
