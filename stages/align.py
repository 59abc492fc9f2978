from voiceloop.pipeline.script import run_stage_script
from voiceloop.pipeline.stages.align import run_align

if __name__ == "__main__":
    run_stage_script(run_align)
