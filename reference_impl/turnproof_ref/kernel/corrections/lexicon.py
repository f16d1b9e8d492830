"""English words by the part that they play. Any other word must be an item's, or be asked for."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def any_of(words: frozenset[str]) -> str:
    """As a pattern."""
    return f"(?:{'|'.join(sorted(words))})"


SHORTHAND = {
    "cant": "can not", "cannot": "can not", "wont": "will not", "aint": "is not", "dnt": "do not",
    "lets": "let us", "im": "i am", "ive": "i have", "youre": "you are", "thats": "that is",
    "whats": "what is", "theres": "there is", "weve": "we have", "u": "you", "ur": "your",
    "r": "are", "n": "and", "&": "and", "pls": "please", "plz": "please", "nvm": "nevermind",
    "wanna": "want to", "gonna": "going to", "gimme": "give me", "tho": "though", "thx": "thanks",
    "ty": "thanks", "cos": "because", "cuz": "because", "bc": "because", "id": "i would",
    "ill": "i will", "aswell": "as well", "w/": "with", "w/o": "without", "w": "with",
    "rm": "remove", "del": "remove", "=>": "->", "-->": "->", "\u2192": "->", "#": "number",
    "\u274c": "no", "\U0001f44e": "no", "\u2705": "ok", "\U0001f44d": "ok", "--": "-",
    "def": "definitely", "\u2014": ",", "\u2013": ",", "\n": ".", "(": ",", "ima": "i will",
}  # fmt: skip

STOPS, PAUSES = _words(". ; ! ?"), _words(", : - but and so")
JOINTS = STOPS | PAUSES | {"then"}
SUBJECTS = _words("i we you it they he she this that there")
AUXILIARIES = _words(
    "am is are was were do does did have has had can could will would shall should may might must"
)
QUESTION_WORDS = _words("who what why where when how which whose")
LEADS = _words(
    """please just actually really well ok okay oh ah um uh hmm right now maybe perhaps honestly hey
    hi yes yeah yep sorry thanks ugh lol kindly simply so then but and wait btw bro dude mate anyway
    oops k nah nope whoa ew ooh okey alright hang literally"""
)
GLUE = (SUBJECTS | AUXILIARIES | QUESTION_WORDS | LEADS) | _words(
    """a an some the these those my your our its their any every each me us them him her one ones be
    been being something anything anyone someone thing things stuff part bit of to in on at by for
    with from into as about after up down over or nor because since though yet earlier thank
    definitely even ever very quite here again already all both let going go get got absolutely
    totally completely entirely altogether either other time point step item items task tasks line
    number steps plan list today tonight before than like em way round"""
)

NEGATIONS = _words("not no never neither nor none nobody nothing without stop quit")
REMOVING = _words(
    """abandon axe bin cancel cut delete descope disregard discard ditch drop dump eliminate erase
    exclude forget ignore junk kill lift lose nevermind nix nuke omit remove rescind retract revoke
    scrap scratch shelve skip strike toss trash waive withdraw minus except out off rid"""
)
VERDICTS = _words(
    """unnecessary unneeded unwanted needless pointless useless overkill obsolete irrelevant gone
    dead axed lifted redundant cancelled canceled dropped removed skipped scrapped invented imagined
    hallucinated dreamed dreamt fabricated assumption"""
)
# They may stand beside a word of denial or of removal, and leave its sense as it is.
ASKING = _words(
    """say said saying ask asked asking request requested tell told mention mentioned want wanted
    suggest suggested meant instructed agree agreed approved authorised authorized idea gave need
    needs needed required necessary requirement bother worry mind longer anymore more take leave
    live hold doing back come came applies scope earth remember recall think decided rather mouth
    putting words brief ordered care touch sense worth point"""
)
CHALLENGES = _words("say said ask asked request requested tell told mention mentioned idea gave")
KEEPING = _words("keep keeps stay stays remain remains stand stands continue proceed carry still")
APPROVAL = _words("fine good great perfect ok okay yes correct lgtm nice cool right")
CHAT = APPROVAL | _words(
    """looks look sounds seems love loving awesome amazing brilliant excellent lovely cheers wow
    ahead rest else everything others same job work working far lot much too sloppy slow long hard
    tired expected better finest day venting complaint seriously unbelievable curious checking
    wondering problem worries change changes alone way new second thought thoughts fault bad always
    finally exactly round mind understood thinking loud only appreciate sigh ridiculous frustrating
    annoying taking forever sense makes"""
)
FEELINGS = _words(
    """ugh lol lmao wow yay thanks thank love hate dread insane sloppy slow worst perfect great
    exactly unbelievable believe annoying tired killing weekend complaint glad"""
)
BANS = _words("ban rule restriction constraint prohibition")

LIGHT_VERBS = _words(
    "add build write make create fix use set run show put include implement do give send"
)
VERBS = LIGHT_VERBS | _words(
    """alert allow archive ask attach book bring buy cache call check clean compare convert copy
    count cover deploy design disable display document draft draw email enable encrypt ensure
    explain export filter find flag focus generate get go hide hire import install investigate
    invite keep limit link list load lock log look measure merge message migrate move notify open
    order patch pay pick pin plan plot post prepare print publish record redirect refactor remind
    rename rent report require reserve restart review rewrite save schedule share ship sort spend
    start store summarise summarize switch tag take tell test text throw track translate try turn
    update upgrade upload validate verify wire work arrange audit back benchmark block cc chase
    collect comment compress confirm dedupe download estimate fetch forward grab group highlight
    label mention monitor normalize note pack ping price profile pull read remember request restore
    research run sign snapshot split submit sync tidy warn watch renew escalate hang mow paint wash
    cook assign rake rotate sand scan water seed tune vacuum walk"""
)
VAGUE_VERBS = _words(
    "use make do go get try keep take switch put pull set move work focus give back limit"
)
CHANGING = _words(
    """change switch bump raise lower increase decrease reduce extend shorten rename move adjust
    shift update make set push cap limit should only meant"""
)
WISHING = _words(
    """want wanted need needs like prefer rather sooner instead would meant what after better must
    if unless maybe let stay stays stop please changed without now"""
)
SWAPPING = _words("replace swap trade exchange substitute")
ADDING = _words("add + plus also additionally")

PLAN_NOUNS = _words("plan list project everything all lot whole entire above")
REVISIONS = _words("plan list version revision checkpoint change changes edit correction draft one")
RETURNING = _words("undo revert rewind restore rollback roll back return")
EARLIER = _words("previous prev last earlier old before prior recent ago original first")
GOING_BACK = (
    REVISIONS
    | RETURNING
    | EARLIER
    | _words(
        "put give bring no way better use made worse nevermind showed had liked preferred prefer"
    )
)
SUPERSEDING = _words("replaces supersedes overrides")

ITEM_NOUNS = _words("number item items point step steps task tasks line bullet")
ORDINALS = {
    **{word: place for place, word in enumerate(["first", "second", "third", "fourth", "fifth"])},
    **{word: place for place, word in enumerate(["1st", "2nd", "3rd", "4th", "5th"])},
    "last": -1,
}
CARDINALS = [
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
]
VALUE_CLASSES = (
    _words(
        """monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thurs fri
        sat sun tomorrow"""
    ),
    _words("hourly daily nightly weekly fortnightly monthly quarterly yearly annually"),
    _words("second sec minute min hour hr day night week month quarter year"),
    _words(
        """january february march april june july august september october november december jan feb
        apr jun jul aug sep sept oct nov dec"""
    ),
    _words("red orange yellow green blue purple pink brown black white grey gray teal navy gold"),
    _words("csv tsv json xml yaml toml pdf html markdown parquet excel xlsx png jpeg jpg svg"),
    _words("english french german spanish italian portuguese dutch polish japanese chinese"),
    _words("oldest newest ascending descending"),
)
DAYS_AND_MONTHS = (VALUE_CLASSES[0] | VALUE_CLASSES[3]) - {"tomorrow"}
OF_AMOUNTS = _words(
    """said instead use cut want need enough percent plenty under wanted must minimum maximum min
    max date"""
)
SYNONYMS = (
    _words("halt pause freeze suspend"),
    _words("doc docs documentation"),
    _words("db database"),
    _words("dep deps dependency dependencies"),
    _words("picture pic photo image"),
    _words("pw password"),
)

AGAINST = NEGATIONS | REMOVING | VERDICTS
CUES = AGAINST | KEEPING | ADDING | SWAPPING | {"instead"}
UNFINISHED = (AUXILIARIES | NEGATIONS | SUBJECTS | {"to", "the", "a", "or", "nor"}) - {"it", "that"}
SPEAKING = CUES.union(SUBJECTS, ASKING, LEADS, LIGHT_VERBS, {"let"}) - {"and", "not"}
KNOWN = GLUE.union(CUES, ASKING, CHAT, VERBS, CHANGING, RETURNING, EARLIER, *VALUE_CLASSES)
MENDED = sorted(CUES | CHALLENGES | RETURNING | EARLIER | {"the", "didnt", "dont", "change"})
