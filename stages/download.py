from voiceloop.pipeline.script import run_stage_script
from voiceloop.pipeline.stages.download import run_download

if __name__ == "__main__":
    run_stage_script(run_download)
