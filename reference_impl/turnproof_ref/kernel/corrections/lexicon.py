"""English words by the part that they play. The sentence patterns are in the other modules."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Grammar.
INDEFINITES = _words("a an some another")
DETERMINERS = INDEFINITES | _words("the this that these those my your our their its each every any")
SUBJECTS = _words("i we you")
PRONOUNS = SUBJECTS | _words(
    """it they he she me us them him her one ones myself yourself itself something anything
    nothing anyone anybody someone somebody nobody everyone everybody mine yours thing things"""
)
BE = _words("am is are was were be been being")
MODALS = _words("can could will would shall should may might must ought")
AUXILIARIES = BE | MODALS | _words("do does did have has had")
NEGATIONS = _words("not no never nowhere neither nor none nobody nothing without")
QUESTION_WORDS = _words("who what why where when how which whose")
PREPOSITIONS = _words(
    """of to in on at by for with from into onto as about over under after before while during
    until than through per via between across up down out off away back around like"""
)
JOINERS = _words("and but so then or because since though although if except yet")
FILLERS = _words(
    """please just actually really well ok okay oh ah um hmm right now also maybe perhaps
    honestly look hey yes yeah yep nope nah sorry thanks thank ugh lol kindly simply
    definitely still even ever only very quite too here there again mate anyway already rather
    instead all both more much let going go ahead sure fine good great whatever obviously
    absolutely probably"""
)
GRAMMAR = (
    DETERMINERS | PRONOUNS | AUXILIARIES | NEGATIONS | QUESTION_WORDS | PREPOSITIONS | JOINERS
) | FILLERS

HELPERS = _words("us do to am are have had better feel free decided sooner which next")
# Words that talk about the conversation, and so name no work.
SMALL_TALK = _words(
    """rest other others else time way mind bother alone straight anymore longer needed required
    remainder necessary thoughts sooner planned plan list job task brief work"""
)

# Verbs that say nothing about which item is meant.
LIGHT_VERBS = _words(
    """add build write make create fix use set run show keep put include implement do get give
    have provide support finish start"""
)
TASK_VERBS = LIGHT_VERBS | _words(
    """accept alert allow analyse analyze append apply archive assemble attach audit automate
    back benchmark block book bring bundle cache call cap capture check chuck clean collect
    commit compare compile compress compute configure convert copy count cover debug define
    deploy describe design disable display document draft draw email enable encrypt ensure
    estimate explain export expose extend fetch file filter find flag focus format generate
    handle harden hide highlight import index insert install integrate investigate label
    launch limit link list load lock log look measure mention merge migrate mock monitor move
    note notify offer open optimise optimize package patch pick pin plan plot pop port post
    prepare print produce profile publish pull record redirect refactor release rename render
    report require restrict retry review rewrite save scan schedule send ship sign slap sort
    speed spend stick store summarise summarize sync tack tackle tag take tell test throw tidy
    track train translate trim turn update upgrade upload validate verify warn whack wire work
    wrap"""
)
WANTS = _words("want wants need needs like prefer wish love require requires fancy after")

# Taking back.
REMOVING_VERBS = _words(
    """abandon abort axe bin burn cancel cut delete descope dispense disregard discard ditch drop
    dump eliminate erase exclude forget ignore junk kill lift lose nix nuke omit park quit
    relax remove rescind retract revoke sack scrap scratch scrub shelve skip spare stop strike
    strip terminate torch toss trash waive wipe withdraw"""
)
PARTICLE_VERBS = _words("take leave cross rule pull throw get chuck knock rip tear hold back")
PARTICLES = _words("out off away rid")
VERDICTS = _words(
    """unnecessary unneeded unwanted needless pointless useless overkill obsolete irrelevant gone
    dead wrong mistake lifted void moot redundant minus except enough withdrawn unrequested
    uninvited surplus wontfix
    aside disappear vanish"""
)
SAYING = _words(
    """say said says saying ask asked asking request requested tell told telling mention
    mentioned want wanted suggest suggested order ordered mean meant instruct instructed
    instruction approve approved agree agreed authorise authorised authorize authorized okayed
    permission specify specified idea brief wrote written word words demand demanded intend
    intended"""
)
INVENTING = _words(
    """invent invented invention imagine imagined imagination imagining hallucinate hallucinated
    hallucinating hallucination dreamed dreamt fabricated fabrication assumed assumption
    misread misheard misunderstood conjured cooked"""
)
KEEPING = _words(
    "keep keeps stay stays remain remains stand stands continue proceed carry still finish fine"
)

WITHDRAWALS = "bother|worry|need|longer|anymore|more|dare|permission"
BANS = _words(
    """ban banned rule restriction restrict constraint forbid forbade forbidden prohibit
    prohibited prohibition avoid limits cap budget"""
)

# Changing.
PLACES = _words("place stead spot slot")
SWAPPING = _words("replace swap trade substitute exchange switch sub")
CHANGING = _words(
    """change switch flip loosen tighten bump raise lower increase decrease reduce extend shorten
    rename move adjust tweak amend correct shift update double halve make set"""
)
VALUE_CLASSES = (
    _words("monday tuesday wednesday thursday friday saturday sunday weekday weekend"),
    _words("hourly daily nightly weekly fortnightly monthly quarterly yearly annually"),
    _words("second minute hour day night week fortnight month quarter year"),
    _words("january february march april june july august september october november december"),
    _words("morning afternoon evening"),
    _words(
        """red orange yellow green blue purple pink brown black white grey gray teal navy gold
        silver amber cream beige violet maroon"""
    ),
    _words("csv tsv json xml yaml toml pdf html markdown parquet excel png jpeg jpg svg webp"),
    _words(
        """english french german spanish italian portuguese dutch polish japanese chinese korean
    british american"""
    ),
    _words("dollar euro pound usd eur gbp yen"),
    _words("mile kilometre kilometer metre inch centimetre celsius fahrenheit metric imperial"),
    _words("oldest newest ascending descending alphabetically highest lowest cheapest"),
    _words("left right top bottom centre center"),
    _words("comma semicolon tab space pipe"),
    _words("debug info warn warning error"),
    _words("formal casual friendly playful serious informal"),
    _words("portrait landscape"),
    _words("light dark"),
)
NUMBERS = _words(
    """two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen eighteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand
    dozen twice half noon midday midnight"""
)
ORDINALS = {
    **dict.fromkeys(["first", "1st", "former", "top", "opening"], 0),
    **dict.fromkeys(["second", "2nd"], 1),
    **dict.fromkeys(["third", "3rd"], 2),
    **dict.fromkeys(["fourth", "4th"], 3),
    **dict.fromkeys(["fifth", "5th"], 4),
    **dict.fromkeys(["last", "final", "latter", "bottom"], -1),
    "penultimate": -2,
}
ITEM_NOUNS = _words("one item point bullet step task line entry thing number")

# The plan as a whole.
PLAN_NOUNS = _words(
    """plan list project job effort brief goal task assignment objective direction tack course
    priority mission scope work agenda slate"""
)
REVISION_NOUNS = _words(
    """plan list version revision checkpoint change edit correction draft update amendment state
    iteration tweak snapshot step one"""
)
RETURNING = _words(
    """undo revert rewind restore reverse return rollback roll reinstate back ctrl-z backtrack
    restored reverted"""
)
EARLIER = _words(
    "previous previously last earlier old older before prior recent latest ago original preceding"
)
TOTALITY = _words("everything whole entire lot altogether shebang above")
AFRESH = _words("fresh afresh anew slate pivot pivoted pivoting supersede supersedes henceforth")

# Words that people use for one another.
SYNONYMS = (
    _words("halt stop pause freeze suspend abort hold wait"),
    _words("doc documentation document readme"),
    _words("ask approval permission confirm confirmation check"),
    _words("repo repository"),
    _words("config configuration setting"),
    _words("db database"),
    _words("prod production live"),
    _words("dep dependency library package"),
    _words("picture photo image"),
    _words("delete wipe erase remove purge"),
    _words("deploy ship release publish"),
)
