from voiceloop.pipeline.script import run_stage_script
from voiceloop.pipeline.stages.fingerprint import run_fingerprint

if __name__ == "__main__":
    run_stage_script(run_fingerprint)
