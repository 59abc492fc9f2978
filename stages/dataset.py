from voiceloop.pipeline.script import run_stage_script
from voiceloop.pipeline.stages.dataset import run_dataset

if __name__ == "__main__":
    run_stage_script(run_dataset)
