import sys

from voiceloop.pipeline.script import run_stage_script
from voiceloop.pipeline.stages.train import run_train_phase1, run_train_phase2

if __name__ == "__main__":
    run_stage_script({"1": run_train_phase1, "2": run_train_phase2}[sys.argv[1]])
