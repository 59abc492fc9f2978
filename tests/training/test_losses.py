from dataclasses import replace

import pytest
import torch

from voiceloop import VoiceLoopError
from voiceloop.training.config import TrainingConfig
from voiceloop.training.losses.clarity import PhoneClassifier


def test_classifier_learns_from_recorded_frames_and_trains_generated_ones(voice_config):
    classifier, generated = PhoneClassifier(voice_config), torch.randn(2, 6, 63, requires_grad=True)
    classifier_loss, generator_loss = classifier.compute_losses(
        torch.randn(2, 6, 63), generated, torch.randint(5, (2, 6))
    )
    generator_loss.sum().backward()
    gradient = generated.grad.clone()
    assert gradient.any() and all(parameter.grad is None for parameter in classifier.parameters())
    classifier_loss.sum().backward()
    assert generated.grad.equal(gradient)
    assert all(parameter.grad.any() for parameter in classifier.parameters())


@pytest.mark.parametrize(
    ("model_changes", "losses", "expected"),
    [
        ({"aligned": False}, {}, {"FrameLoss": 1}),
        ({"postnet": (1,)}, {}, {"FrameLoss": 1, "AdvanceLoss": 5, "CoarseFrameLoss": 0.3}),
        ({}, {"advance": 0, "clarity": 2}, {"FrameLoss": 1, "ClarityLoss": 2}),
    ],
)
def test_terms_follow_model_and_recipe(job, create_trainer, model_changes, losses, expected):
    model_config = replace(job.initial_model, **model_changes)
    training = TrainingConfig(batch=2, losses=losses)
    terms = create_trainer(
        replace(job, initial_model=model_config, training=training)
    ).objective.terms
    assert {type(term).__name__: term.weight for term in terms} == expected


@pytest.mark.parametrize(
    ("losses", "message"),
    [({"framez": 0}, "framez"), ({"frames": 0, "advance": 0}, "no term to validate with")],
)
def test_unusable_losses_are_refused(job, run_job, losses, message):
    with pytest.raises(VoiceLoopError, match=message):
        run_job(replace(job, training=replace(job.training, losses=losses)))


@pytest.mark.parametrize("weight", [-1, float("nan"), float("inf")])
def test_invalid_weight_is_named(weight):
    with pytest.raises(ValueError, match=r"losses\.frames is"):
        TrainingConfig(batch=2, losses={"frames": weight})
