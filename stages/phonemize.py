from voiceloop.pipeline.script import run_stage_script
from voiceloop.pipeline.stages.phonemize import run_phonemize

if __name__ == "__main__":
    run_stage_script(run_phonemize)
