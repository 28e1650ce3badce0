"""The tables of the tissue models."""

import dataframely as dy

from enhancer_assets.storage.schemas.columns import Accuracy, Interval, choice, note, real, share, text, whole

_TESTED = ("positive", "other_tissue", "negative")


class TissueElements(Interval):
    element = text("VISTA's id, or the coordinates", primary_key=True)
    status = choice("Its result for this tissue", *_TESTED)


class TissueRegions(Interval):
    element = text("The element that the window is cut from, or a sampled region's coordinates")
    status = choice(
        "`random` regions are only tested, the last two only trained on", *_TESTED, "random", "background", "promoter"
    )
    draw = whole("The order in which a sampled region was drawn", nullable=True)
    fold = whole("Its chromosome fold; -1 if it straddles two blocks")


class TrackScales(dy.Schema):
    track = text("The track's name in the study", primary_key=True)
    mean = real("Mean 1 kb signal over 40,000 random regions")
    sd = real("Its standard deviation")
    peak_threshold = real("The 1 kb signal above which a window counts as a peak")


class HeldoutRegions(Interval):
    model = text("The model or control")
    element = text("The element that the window is cut from, or a random region's coordinates")
    status = choice("What it is", *_TESTED, "random")
    fold = whole("The fold in which it was tested", min=0)
    score = real("A held-out probability; for `track_sum`, the sum of z-scores")


class ClassAccuracy(Accuracy):
    positive_accuracy = share("Positives with a probability of at least 0.5", nullable=True)
    negative_accuracy = share("Negatives with a lower one", nullable=True)


class TissueAccuracy(ClassAccuracy):
    against = choice("The negatives", "random", "negative", "other_tissue")
    unit = choice("What is scored; an element scores as its best window", "window", "element")


class TissueRoc(dy.Schema):
    model = text("The model or control")
    false_positive_rate = share("Among random regions")
    true_positive_rate = share("Among the positives' windows")


class PromoterSweep(dy.Schema):
    promoter_share = share("Promoters among the training negatives")
    positive_accuracy = share("Held-out positive windows that are found")
    negative_accuracy = share("Fresh random regions that are rejected")


class BoundNegatives(dy.Schema):
    model = text("The model")
    status = choice("The elements; the positives are the control", "negative", "positive")
    bound = whole("Those with a peak of the reference track")
    rejected = whole("Those whose best held-out probability is under 0.5")
    share_rejected = share("Their share", nullable=True)
    note = note()


class EnhancerRecovery(dy.Schema):
    split = whole("Which of the ten splits")
    coverage_of = text("The peaks whose coverage every method is held to")
    method = text("Those peaks, a model, or the control")
    windows = whole("1 kb windows called in the test flanks")
    tested = whole("Held-out enhancers")
    recovered = whole("Those that a called window touches")


class ScoredWindows(Interval):
    score = share("Enhancer probability")
