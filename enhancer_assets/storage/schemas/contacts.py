"""The tables of the contact analyses."""

import dataframely as dy

from enhancer_assets.storage.schemas.columns import (
    Accuracy,
    Interval,
    Pair,
    Tested,
    choice,
    enhancer_id,
    flag,
    matrix,
    numbers,
    real,
    share,
    text,
    whole,
)
from enhancer_assets.study import SCHEMES


class Enhancers(Interval):
    enhancer_id = enhancer_id(primary_key=True)
    name = text("The name in the file, if any", nullable=True)


class EnhancerSequences(dy.Schema):
    enhancer_id = enhancer_id(primary_key=True)
    sequence = text("The window's 2,000 bases; N is unknown")


class EnhancerSignal(dy.Schema):
    enhancer_id = enhancer_id()
    track = text("The track's name in the study")
    means = numbers("Mean signal over 0.5, 2, 5, 10, 25, 100 and 500 kb around the enhancer")
    running_sum = real("Signal summed from the chromosome's start, which gives the mean between two enhancers")


class Contacts(dy.Schema):
    chrom1 = text("Chromosome")
    start1 = whole("Start of the earlier anchor, 0-based", min=0)
    end1 = whole("End of the earlier anchor")
    chrom2 = text("The same chromosome")
    start2 = whole("Start of the later anchor", min=0)
    end2 = whole("End of the later anchor")
    named = flag("Whether the file gave the anchors as enhancers' names")


class EnhancerPairs(Pair):
    kind = choice("Whether a loop holds this pair alone, or only among other candidates", "1v1", "mvm")


class HeldoutPredictions(Pair):
    model = text("The model or control")
    scheme = choice("How the negatives were drawn", *SCHEMES)
    split = choice("What was held out", "chromosome", "random")
    fold = whole("The fold in which the pair was tested", min=0)
    label = whole("1 for a 1v1 pair, 0 for a negative", min=0, max=1)
    probability = share("From a model that did not train on this fold")
    prior = share("That model's score from which mvm probabilities start; only `multi_instance` has one of its own")


class ModelComparison(Accuracy):
    scheme = choice("How the negatives were drawn", *SCHEMES)
    split = choice("What was held out", "chromosome", "random")


class MvmPredictions(Pair):
    probability = share("That this pair is a real contact. Only `multi_instance` takes the loops into account")
    predicted = flag("Whether the probability is above `contacts.threshold`")
    loop_rank = whole("The pair's best rank among the candidates of any one loop", min=1)
    loop_candidates = whole("The fewest candidates in a loop that holds it", min=1)
    loops = dy.List(dy.String(), description="The loops that hold it, as `chr1:start1-end1|start2-end2`")


class ContactNetwork(Pair):
    kind = choice("Seen alone in a loop, predicted, or predicted for its two elements jointly", "1v1", "mvm", "element")
    probability = share("1 for a 1v1 pair, else the predicted probability")


class DegreeDistribution(dy.Schema):
    degree = whole("Predicted contacts of an element that is no promoter", min=1, primary_key=True)
    enhancers = whole("Elements of that degree", min=1)


class NetworkNodes(dy.Schema):
    enhancer_id = enhancer_id(primary_key=True)
    kind = choice("Whether its window touches a promoter; null without genes", "promoter", "distal", nullable=True)
    element = text("The span of the overlapping windows, of one kind, that count as one with it")


class HubEnhancers(dy.Schema):
    enhancer_id = text("The element's enhancer with the most contacts", primary_key=True)
    degree = whole("The other elements that it contacts in `contact_network`", min=1)
    strength = real("Those contacts' summed probability, which breaks ties")
    predicted_degree = whole("The paper's degree, which counts predicted mvm contacts alone", min=0)
    element = text("The element, as in `network_nodes`")
    enhancers = dy.List(dy.String(), description="All of the element's enhancers")


class Kernel(dy.Schema):
    kernel = whole("The first-layer kernel's number")
    sites = whole("Positions that reached half of their sequence's best score")
    effect = real("Rise in a pair's log-odds for one standard deviation of the kernel's response")
    influential = flag("Whether that effect is over a quarter of the strongest kernel's")


class KernelMatrices(Kernel):
    matrix = matrix()


class KernelMotifs(Kernel):
    motif_id = text("The JASPAR motif that it matches")
    tf = text("That motif's transcription factor")
    family = text("The factor's family")
    p_value = share("Tomtom's P-value")
    q_value = share("Its BH adjustment over the motifs")
    match_rank = whole("1 for the kernel's best match", min=1)


class CellLineTfs(dy.Schema):
    cell_line = text("Cell line")
    tf = text("A factor among the ten best matches of an influential kernel")
    family = text("Its family")
    effect = real("The greatest effect of such a kernel")
    q_value = share("The best match's q-value")
    specific = flag("Whether it was found in this cell line alone")


class CoOpening(Pair):
    degree = share("Absolute correlation of the two windows' openness; null if either has no signal", nullable=True)
    paper_p = share("The paper's P-value, which takes bases to be independent", nullable=True)
    empirical_p = share("The share of unlooped pairs at a like distance with as high a degree", nullable=True)
    co_opening = flag("Whether `empirical_p` is below 0.05", nullable=True)


class CoOpeningShares(dy.Schema):
    predicted = flag("Positive or negative predictions")
    pairs = whole("Those with signal at both enhancers")
    share = share("The share that is co-opening; 0.05 is chance")
    share_by_paper_p = real("The share by the paper's P-value")


class ValidationOverlap(Tested):
    evidence = choice("A validation loop holds the pair, or links both to one promoter", "chia_pet", "shared_promoter")
    group = choice(
        "The pairs; `p_value` is that random groups do as well", "predicted", "candidate", "distance_matched"
    )
    pairs = whole("Pairs in a group")
    supported = real("Pairs with the evidence; for random groups, the mean", nullable=True)
    supported_low = real("The 2.5% quantile of what chance would give, by resampling 1 Mb stretches", nullable=True)
    supported_high = real("The 97.5% quantile", nullable=True)


class ValidationAccuracy(Accuracy):
    loops = whole("Loops that hold both a validated candidate and another", nullable=True)
    within_auroc = share("The mean AUROC within those loops", nullable=True)
    within_auroc_low = real("Lower end of its 95% bootstrap interval", nullable=True)
    within_auroc_high = real("Upper end of that interval", nullable=True)
    within_auprc = real("The mean average precision within them", nullable=True)
    best_is_true = share("How often a loop's best candidate is validated", nullable=True)
    within_control = text("The best control within loops", nullable=True)
    within_gain = real("`within_auroc` minus that control's", nullable=True)
    within_gain_low = real("Lower end of the gain's paired 95% interval", nullable=True)
    within_gain_high = real("Upper end of that interval", nullable=True)


class ExperimentScores(dy.Schema):
    target = text("The mark or factor")
    assay = choice("Its kind", "histone", "tf")
    contents = dy.List(dy.String(), description="Hashes of its peaks and signal, which show if a model read them")
    enhancer_rows = dy.List(dy.UInt32(), description="The rows of `enhancers` that its peaks touch, from 0")
    scores = dy.List(dy.Float64(), description="Their activity scores")


class EnhancerActivity(dy.Schema):
    enhancer_id = enhancer_id()
    assay = choice("The kind of ChIP-seq target", "histone", "tf")
    experiments = whole("Experiments in which its activity score is above 1", min=0)
    targets = whole("Distinct marks or factors among them", min=0)
    best_score = real("Its highest activity score")


class HubActivity(EnhancerActivity):
    group = choice("The group", "predicted_hubs", "candidate_hubs", "random_non_hubs", "density_matched_non_hubs")


class HubActivityTests(Tested):
    assay = choice("The kind of ChIP-seq target", "histone", "tf")
    measure = choice("What is counted", "experiments", "targets")
    against = text("The group that predicted hubs are compared with")
    hub_mean = real("The mean for predicted hubs", nullable=True)
    other_mean = real("The mean for the other group", nullable=True)
    paper_p_value = share("The paper's P-value, which takes enhancers to be independent", nullable=True)
