from voiceloop.pipeline.script import run_stage_script
from voiceloop.pipeline.stages.evaluate import run_evaluate

if __name__ == "__main__":
    run_stage_script(run_evaluate)
