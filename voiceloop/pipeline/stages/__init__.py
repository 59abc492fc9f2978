"""One `run_<stage>(config, workspace)` for each stage, which both DVC and `fit` call.

Each stage has a module of its own, so that its code fingerprint covers only what it imports. Its
`resolve_<stage>_settings(config)` validates and returns every setting that the stage reads. The
first stage hashes that value, and so a stage must not read any other setting.
"""
