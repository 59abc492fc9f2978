from voiceloop.pipeline.script import run_stage_script
from voiceloop.pipeline.stages.features import run_features

if __name__ == "__main__":
    run_stage_script(run_features)
