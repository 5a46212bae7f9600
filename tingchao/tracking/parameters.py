"""Every number that tunes the Tracker, each with its reason, in one typed object. Times are seconds.

One set serves every stream. Those that bear on accuracy were chosen on the tuning streams, and benchmarks/accuracy.py
checks a change. They are named tuples because compiled code can read those as constants.

Two other kinds of number stay beside their code: the sizes of stored arrays, which are part of the checkpoint's format,
and the scales inside a fitted feature.

>>> PARAMETERS.placement.shortlist
12
"""

from typing import NamedTuple

from tingchao.core.time import DAY, HOUR, MINUTE


class ClockParameters(NamedTuple):
    """When a post's date is believed. docs/time.md explains the rules."""

    longest_delay: float = DAY  # a post that is later than this belongs to history
    least_step: float = 15 * MINUTE  # also how far another machine's clock may be ahead of ours
    first_step: float = 6 * HOUR  # nothing is known of a new stream's pace
    gaps_in_a_step: int = 30  # chance almost never makes a gap this long
    gap_fading: float = 0.02  # the pace is that of some fifty posts
    fewest_witnesses: int = 4  # a topic needs as many authors, so waiting for them delays no alert
    most_witnesses: int = 1000  # also how many early posts are held
    most_fresh_witnesses: int = 10  # some crawlers write the crawl's time where a post's is missing
    fresh: float = HOUR  # a post that arrives within this time of its date was just written
    false_start_posts: int = 10  # no more than these, at the start or after a jump, may have had wrong dates
    lead_time: float = 3 * DAY  # an older post on the same subject is more likely about another event


class LifecycleParameters(NamedTuple):
    """When a group is listed, ends and leaves memory."""

    min_authors: int = 4  # the default of the setting; the readiness network is fitted from here on
    fade_after: float = DAY  # a story that is silent for a whole day and night is over
    reviving_authors: int = 3  # one stray post does not bring a story back
    candidate_posts: int = 3000  # in a sparse stream, a candidate waits for so many posts to pass
    max_candidates: int = 12_000  # these three caps bound memory
    max_live_topics: int = 4000
    max_archived_topics: int = 2000
    undoable_merges: int = 50  # the latest of an analyst's, after which both topics go on as they were
    archived_per_doubling: float = DAY  # a topic of twice the size is likelier to return, and stays so much longer
    archived_if_pinned: float = 30 * DAY  # and so does one with an analyst's name or mute
    sweep_posts: int = 2000  # a dense stream would pass the caps between the hourly sweeps
    earlier_posts: int = 24  # the sample of a topic's older posts, for keywords
    archived_posts: int = 12  # enough to know an ended topic again
    earlier_authors: int = 20  # the most that `min_authors` may be


class StatesParameters(NamedTuple):
    """A topic's state compares its rates over two half-lives."""

    fast: float = HOUR
    slow: float = 4 * HOUR
    volume: float = 12 * HOUR  # the half-life of the count that ranks stories
    emerging_for: float = HOUR  # both rates are still unsettled before that
    fading_ratio: float = 0.6  # of the fast rate to the slow one
    rising_ratio: float = 1.5
    rising_posts: int = 5  # with fewer recent posts, a higher rate is chance


class JoinScores(NamedTuple):
    """The score that a post needs to join a group. Between the last three it changes evenly."""

    young: float = 0.19  # a subject's first posts must find each other, and a wrong pair does little harm
    young_posts: float = 4.0
    large_posts: float = 120.0
    large: float = 0.1  # a short post's, for a large group
    small: float = 0.24  # and for a small one
    long: float = 0.4  # a long post finds company if it is news, and can be merged later


class PlacementParameters(NamedTuple):
    """How a post finds its group. After changing one marked "fitted", refit the networks (training/)."""

    join_score: JoinScores = JoinScores()
    indexed_terms: int = 48  # the heaviest terms, by which a post can be found
    asked_terms: int = 96  # those by which it looks for groups
    shortlist: int = 12  # groups that are compared in full, which caps a post's cost
    most_pull: float = 4.0  # a large group's lead for a place among those; it is the fourth root of its size
    archive_terms: int = 12  # a silent topic is kept findable by its rarest terms only
    seconds_per_post: float = 20.0  # fitted; in a sparse stream, time passes no faster than this
    leading_tag_weight: float = 2.5  # fitted; a trusted hashtag says more than the body
    later_tag_penalty: float = 0.5  # fitted; the first hashtag most often names the subject
    tag_memory: int = 16  # fitted; the uses that a hashtag's trust follows
    tag_burst_posts: int = 20  # fitted; two uses this close in the stream are a burst
    tag_body_terms: int = 4  # fitted; a shorter body says nothing of its hashtag
    tag_resemblance: float = 0.05  # fitted; the cosine at which two of its posts are alike


class OutliersParameters(NamedTuple):
    """When a post is so much less like a group than its own posts are that it cannot join, however busy that is."""

    posts: int = 4  # fewer may be alike by chance
    tagged: float = 0.25  # with more of them tagged, the tag makes them alike
    cohesion: float = 0.4  # posts that people wrote freely stay below this
    likeness: float = 0.45  # the cosine that a post needs, for each unit of cohesion beyond that


class SketchesParameters(NamedTuple):
    """What a group remembers of the posts before its exemplars."""

    posts: int = 1024  # fitted; at so many, all counts are halved. Twice this must fit into a count's 12 bits.
    most: int = 1024  # bounds memory; beyond that, the group that has been silent longest loses its own


class HomesParameters(NamedTuple):
    """When a hashtag names a topic, so that its posts go there without being scored."""

    claiming_posts: int = 3  # of a listed topic's exemplars, which lead with the tag
    contested_posts: int = 10  # where other tags lead too, so that this one can still branch off
    claiming_share: float = 0.25  # of all its exemplars, or a few tagged posts would speak for a large topic
    claiming_trust: float = 0.6  # a generic tag names nothing
    least_trust: float = 0.4  # lower, since trust wavers over thousands of posts
    rival_trust: float = 0.3  # a second tag with so much may name a new development, so the post is scored
    longest_silence: float = 7 * DAY  # after that, the same words more likely mean another event


class BranchingParameters(NamedTuple):
    """When the posts of a new hashtag leave their group."""

    authors: int = 4  # as many as a topic needs
    within: float = 2 * HOUR  # a new development comes in a burst
    most_posts: int = 16  # a tag that a topic holds more of was merged into it on purpose
    least_trust: float = 0.6  # a generic tag starts no topic


class TurnsParameters(NamedTuple):
    """When a topic's latest posts leave it as a new subject, without a hashtag."""

    posts: int = 5  # fitted; an odd number, so that two subjects cannot tie
    founders: int = 4  # fitted; the oldest exemplars, which say what the topic was about
    score: float = 0.78  # lower gives more alerts that repeat the parent
    plain_new_terms: float = 0.62  # in all five posts; a case too rare in the tuning streams to learn
    least_spread: float = 0.3  # two of the posts must share a new term
    least_age: float = 10 * MINUTE  # in a busy topic, any run among the exemplars is chance
    copy_overlap: float = 0.75  # earlier posts this alike leave too


class ListingParameters(NamedTuple):
    """When a candidate is news, and how it stands to the listed topics."""

    sure: tuple[float, float] = (0.78, 0.94)  # the score needed at first, without hashtags and with them
    likely: tuple[float, float] = (0.55, 0.68)  # and at `likely_is_enough` authors
    likely_is_enough: int = 8  # the more authors there are, the more is lost by waiting
    fitted_authors: int = 4  # the network has seen no smaller candidate
    nearly_copies: float = 0.9  # with `no_rival`, a case too rare in the tuning streams to learn
    no_rival: float = 0.02
    judged_posts: int = 20  # fitted; as many as an alert shows
    rival_founders: int = 5  # fitted; those that the rival's alert showed
    asking_posts: int = 6  # the candidate's latest, whose shortlists name its rivals
    rivals: int = 4  # each costs a full comparison
    same_overlap: float = 0.4  # at which it is an ended topic come back
    related_overlap: float = 0.25  # at which it may be that topic's turn once more
    same_cosine: float = 0.6  # the same two for `glmtopic`, between centres
    related_cosine: float = 0.45


class MergingParameters(NamedTuple):
    """When a group is more of a listed topic, and goes into it."""

    candidate: float = 0.45  # the sameness needed by one that has enough authors to be listed
    listed: float = 0.55  # and by a listed one, at a refit; a part that is merged back too soon alerts again
    converged_posts: int = 8  # of a topic's 32 exemplars, which lead with the hashtag of another
    stray_score: float = 0.5  # the placement score needed by a smaller candidate, at a refit


class RefitsParameters(NamedTuple):
    """When a refit is due, what it samples, and which of its proposals are taken."""

    fused: tuple[float, float, float] = (
        4 * HOUR,
        HOUR,
        1.5,
    )  # the period, that when busy, and samples for each new post
    glmtopic: tuple[float, float, float] = (HOUR, 5 * MINUTE, 4.0)  # more often, since only a refit finds its topics
    window: float = 12 * HOUR  # also how long a candidate waits for company
    least_sample: int = 1500  # a sparse stream looks further back than `window` to find so many
    fewest_posts: int = 200  # new ones; fewer would change nothing
    busy_posts: int = 1500
    drift: float = 0.15  # a stream is also busy when its unplaced share has risen so much
    most_posts: int = 50_000  # a dense stream waits for so many, which caps the refits' share of the work
    young_growth: int = 4  # the first refits have seen too little to stand for long
    vector_share: float = 0.25  # of the similarity; terms tell events apart better
    time_floor: float = 0.4  # what is left of the similarity of posts far apart in time
    adopt_score: float = 0.5  # for a candidate to join the topic of its cluster
    merge_score: float = 0.35  # for two topics to merge
    move_score: float = 0.2  # for a post to leave a topic, beyond what it scores there
    twin_overlap: float = 0.68  # HDBSCAN cuts a large story by its phrasings, so these merge anyway
    split_overlap: float = 0.06  # two clusters of one topic part when their terms overlap less
    copy_distance: float = 1e-3  # for `glmtopic`, a post this near a fitted one is its copy


class ProfilesParameters(NamedTuple):
    """The terms by which topics are compared for stories. Refit the network after changing any of these."""

    chance_uses: float = 0.9  # a term that one post uses says almost nothing of its topic
    tag_weight: float = 0.4  # words that stay in the hashtag are often a turn of phrase, and not the subject
    prior_topics: int = 250  # general Chinese counts as so many topics
    prior_posts: int = 4  # a topic is as likely to have a common term as so many posts are
    least_cosine: float = 0.04  # topics that share less are not worth a comparison


class StoriesParameters(NamedTuple):
    """When topics are one story."""

    join_score: float = 0.52  # higher, and a large event falls into a story for each of its people
    leave_score: float = 0.42  # lower, so that a doubtful topic does not go back and forth
    split_score: float = 0.45  # the same for a part of a story, which is better known than one topic
    split_growth: float = 1.2  # in topics, between two tests for a split
    review_growth: float = 1.4  # so a topic of 50,000 posts is reviewed some thirty times
    shortlist: int = 3  # stories that are compared in full
    compared_topics: int = 48  # a story's latest, which caps the cost of a comparison
    longest_pause: float = 3 * DAY  # the same words after a longer silence are more likely another event


class DescriptionsParameters(NamedTuple):
    """The keywords, names and summaries of topics and stories."""

    keywords: int = 10
    window: float = HOUR  # of the keywords over time
    keyword_share: float = 0.1  # of a topic's posts, which must use a keyword
    name_share: float = 1 / 6  # a run of characters that is rarer in a topic is too often a phrase and not a name
    names: int = 16  # of a topic; bounds the names that the stream knows
    renewal_share: float = 0.2  # names, summary and field change slowly, so they wait until a topic has grown by this
    renewal_posts: int = 200  # or by this
    story_words: int = 30  # of each topic, which describe its story
    story_steadiness: float = 1.4  # a story's name or summary gives way only to one that scores so many times more
    summary_words: int = 16  # the heaviest, by which sentences are judged
    counted_words: int = 100  # bounds a topic's memory
    longest_backlog: int = 500  # posts, whose texts are held until their topic is described


class SurgesParameters(NamedTuple):
    """When a known topic has left its own baseline."""

    period: float = 30 * MINUTE
    known_periods: int = 4  # until then a topic is emerging, and has no baseline
    quiet_after: float = 6 * HOUR  # one wave is one alert
    least_posts: int = 10
    posts_factor: int = 3  # times the usual
    least_authors: int = 5  # one loud account is no surge
    least_engagement: int = 2000  # engagement is far more uneven than posts
    engagement_factor: int = 10
    engagement_share: float = 0.1  # of the whole stream's
    fading: float = 0.1  # a baseline remembers some five hours
    spreads: int = 4  # standard deviations; thousands of topics are tested each period
    least_variance: float = 0.25  # or a perfectly even topic would surge on one post
    late: float = 2 * HOUR  # a backlog that comes at once is no surge


class HostilityParameters(NamedTuple):
    """When a story or a watch has turned hostile."""

    recent: float = 2 * HOUR  # half-lives; the baseline is what the longer one holds beyond the shorter
    baseline: float = 3 * DAY
    least_posts: int = 12  # with a tone, on each side
    least_share: float = 0.4  # of negative posts; ordinary talk has about a quarter
    rise: float = 0.2  # in a large story, any rise is beyond chance
    spreads: float = 2.5  # standard deviations; decayed counts vary less than these assume
    quiet_after: float = 12 * HOUR  # one turn is one alert
    least_pace: float = 0.5  # of the bar, for a story that has had no message


class PushesParameters(NamedTuple):
    """When a story has earned a message. training/fit_pushes.py chooses those marked "fitted"."""

    daily_budget: int = 40  # in any 24 hours, of the severities that channels get by default
    reserve: int = 1  # of them, kept for a story that is `high` before it has been told
    kept: float = 0.35  # of the budget's share for the hours to come, which no `medium` message may take
    kept_from_high: float = 0.2  # and that which no `high` one may
    first_messages: int = 2  # a new stream finds every story under way, and has no history yet to rank them by
    young_lead: float = 2.0  # so it may send only those, and this many times the budget's share for the time seen
    burst_half_life: float = 3 * MINUTE  # fitted; Weibo lists a sudden story within a quarter of an hour
    run_up_half_life: float = 10 * MINUTE  # the rate against which a burst is still rising
    trend_weight: float = 1.0  # fitted; that rise is counted again
    slow_weight: float = 3.5  # fitted; what the last several hours' rate is worth against the last minutes'
    doubt: float = 2.3  # standard deviations that are taken off a burst; thousands of topics get their chance
    other_topics: float = 0.5  # what a story's other topics add to its fastest; a crowd of small ones fades sooner
    ahead: float = 6 * HOUR  # most of a story's posts are written by then
    time_of_day: float = 0.2  # fitted; the power of that time's usual traffic, against this hour's, that scales a pace
    most_outlook: float = 10.0  # an hour that is always silent makes no story large
    # Fitted; thousandths of Weibo's posts in each hour from midnight in Beijing.
    rhythm: tuple[int, ...] = (
        37, 21, 10, 5, 3, 3, 6, 12, 20, 30, 40, 47, 47, 46, 44, 53, 56, 54, 59, 72, 86, 100, 92, 58
    )  # fmt: skip
    rhythm_fading: float = 0.4  # one day's weight, so the stream's own rhythm prevails in two
    rhythm_posts: int = 200  # a day with so few has half that weight
    places: float = 1.0  # fitted; in the ranking, for each message; some stories at the top have been told before
    first_bar: float = 0.001  # fitted; a first guess at the bar, as a share of a day's posts
    first_bar_places: float = 6.0  # fitted; the guess weighs as much as so many ranked stories
    tail: float = 0.8  # the Nth fastest story has about N to minus this power of the fastest's pace
    least_volume: int = 10  # in a thin stream, rank alone would push a handful of posts
    least_pace: float = 4.0  # about that of so many posts in a few hours
    high_factor: float = 8.0  # times the bar; a few stories a day
    high_places: int = 3  # these two are for a thin stream, whose bar is low
    high_volume: int = 50
    escalating_growth: int = 2  # a falling bar is no escalation
    new_wave_after: float = 12 * HOUR  # a later surge is news again
    development_share: float = 0.05  # of its story's pace; less is a detail
    development_volume: int = 20  # a reader who knows the story needs more to be told again
    takeover: float = 0.5  # of the bar, for a development that has outgrown all that its story was pushed for
    common_share: float = 0.35  # of a development's latest posts, which have its new terms
    rare_share: float = 0.1  # of the posts before it
    new_terms: int = 2  # a word of three characters; one hashtag is enough too
    compared_posts: int = 200  # bounds the cost of that test
    review_share: float = 0.02  # of the last hours' posts, between two looks at a topic; the pace moves as little
    repeat_review_share: float = 0.25  # a repeat seldom becomes news, and is costly to test
    topics_for_a_post: int = 8  # a look costs more in a story of many topics, so it waits for more posts


class MessagesParameters(NamedTuple):
    """What an alert shows."""

    evidence_posts: int = 20


class WatchesParameters(NamedTuple):
    """When a watch is worth another message."""

    spreading_hits: int = 10  # matches on one subject
    stale_after: float = DAY  # by default an older message is not pushed, so it must not silence a watch
    held_overlap: float = 0.5  # of their character pairs, at which two held posts are told as one
    development_posts: int = 15  # of a further topic in a story that it has told of
    development_share: float = 0.05  # of that story's posts; less is a detail
    reply_share: float = 0.3  # of a topic's posts, which speak of a reply by the one that is watched
    usual_days: int = 7  # its baseline
    # Hours, and the posts and the multiple of the baseline that they need. A few hours can always be the day's busiest.
    excesses: tuple[tuple[int, int, float], ...] = ((24, 100, 3.0), (3, 30, 6.0))
    quiet_after: float = 3 * DAY  # a crisis lasts about so long
    regrowth: int = 3  # of a day's posts, for another such alert within that time
    candidate_posts: int = 5  # at which a group about a name is told although it is not listed


class HealthParameters(NamedTuple):
    """When the feed or the machine is in trouble."""

    shortest_silence: float = HOUR  # a crawler that runs every half hour is not silent
    silent_gaps: int = 100  # so many of the usual gaps between posts
    fewest_posts: int = 100  # before that, no gap is usual
    gap_fading: float = 0.001  # a sparse stream's whole day and night
    longest_usual_gap: float = 6 * HOUR  # so that one outage does not excuse the next
    least_rejects: int = 20  # every crawl has a few
    longest_lag: float = 5 * MINUTE
    least_free_bytes: int = 10**9  # ClickHouse needs room to merge its parts


class Parameters(NamedTuple):
    clock: ClockParameters = ClockParameters()
    lifecycle: LifecycleParameters = LifecycleParameters()
    states: StatesParameters = StatesParameters()
    placement: PlacementParameters = PlacementParameters()
    outliers: OutliersParameters = OutliersParameters()
    sketches: SketchesParameters = SketchesParameters()
    homes: HomesParameters = HomesParameters()
    branching: BranchingParameters = BranchingParameters()
    turns: TurnsParameters = TurnsParameters()
    listing: ListingParameters = ListingParameters()
    merging: MergingParameters = MergingParameters()
    refits: RefitsParameters = RefitsParameters()
    profiles: ProfilesParameters = ProfilesParameters()
    stories: StoriesParameters = StoriesParameters()
    descriptions: DescriptionsParameters = DescriptionsParameters()
    surges: SurgesParameters = SurgesParameters()
    hostility: HostilityParameters = HostilityParameters()
    pushes: PushesParameters = PushesParameters()
    messages: MessagesParameters = MessagesParameters()
    watches: WatchesParameters = WatchesParameters()
    health: HealthParameters = HealthParameters()


PARAMETERS = Parameters()
# The modules import each group by itself.
CLOCK = PARAMETERS.clock
LIFECYCLE = PARAMETERS.lifecycle
STATES = PARAMETERS.states
PLACEMENT = PARAMETERS.placement
OUTLIERS = PARAMETERS.outliers
SKETCHES = PARAMETERS.sketches
HOMES = PARAMETERS.homes
BRANCHING = PARAMETERS.branching
TURNS = PARAMETERS.turns
LISTING = PARAMETERS.listing
MERGING = PARAMETERS.merging
REFITS = PARAMETERS.refits
PROFILES = PARAMETERS.profiles
STORIES = PARAMETERS.stories
DESCRIPTIONS = PARAMETERS.descriptions
SURGES = PARAMETERS.surges
HOSTILITY = PARAMETERS.hostility
PUSHES = PARAMETERS.pushes
MESSAGES = PARAMETERS.messages
WATCHES = PARAMETERS.watches
HEALTH = PARAMETERS.health
