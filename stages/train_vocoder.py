from voiceloop.pipeline.script import run_stage_script
from voiceloop.pipeline.stages.train_vocoder import run_train_vocoder

if __name__ == "__main__":
    run_stage_script(run_train_vocoder)
