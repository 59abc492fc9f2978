from voiceloop.pipeline.script import run_stage_script
from voiceloop.pipeline.stages.vocode import run_vocode

if __name__ == "__main__":
    run_stage_script(run_vocode)
