"""What a clause does: reject an item, keep it, or ask for something."""

from collections.abc import Sequence
from functools import cached_property

from turnproof_ref.kernel.corrections import lexicon as lex
from turnproof_ref.kernel.corrections.grammar import Phrase
from turnproof_ref.kernel.corrections.mentions import WELL_COVERED, Items, Mention, is_content
from turnproof_ref.kernel.corrections.words import Word, stem

_REMOVING = {stem(verb) for verb in lex.REMOVING_VERBS}
_ABOUT_US = lex.SMALL_TALK.union(
    lex.SAYING, lex.ITEM_NOUNS, lex.WANTS, lex.KEEPING, lex.LIGHT_VERBS, lex.PLACES
)


class Clause(Phrase):
    def __init__(self, words: Sequence[Word], ending: str, items: Items) -> None:
        super().__init__(words, ending)
        self._items = items

    def part(self, start: int, end: int | None = None) -> "Clause":
        return Clause(self.spans[start:end], ".", self._items)

    @cached_property
    def denies(self) -> bool:
        """It says that the person did not ask for something."""
        made_up = self.has("made|making|thought|pulled") and self.has("up|thin air")
        doubts = (self.is_negated or self.is_question) and self.has_any(lex.SAYING)
        return doubts or made_up or self.has_any(lex.INVENTING) or self.has("your idea|own idea")

    @cached_property
    def removes(self) -> bool:
        with_particle = self.verb in lex.PARTICLE_VERBS and self.has_any(lex.PARTICLES)
        if stem(self.verb) in _REMOVING or with_particle:
            return self.word(self.verb_at - 1) not in lex.NEGATIONS
        passive = any(stem(word) in _REMOVING and word.endswith("ed") for word in self.words[1:])
        goes = self.word(len(self.words) - 1) in ("out", "off", "go", "goes", "over", "end")
        idiom = self.has("never mind|take back|that back|my mind|off the|off this|off your")
        idiom |= self.has(
            "can go|a miss|decided against|out with|out goes|out of scope|gone off|given up"
        )
        idiom |= self.has("another day|another time|out of it")
        verdict = any(
            word in lex.VERDICTS and not is_content(self.word(at + 1) or ".")
            for at, word in enumerate(self.words)
        )
        verdict &= not self.has("nothing wrong|not wrong")
        idiom &= not self.has("can go back|can go in|hands off")
        return passive or idiom or verdict or (goes and not self.is_an_order)

    @cached_property
    def rejects(self) -> bool:
        against = self.denies or self.removes or self.is_negated or self.is_question
        return against and not self.denies_a_removal

    @cached_property
    def denies_a_removal(self) -> bool:
        """Two negatives: "I never said to drop it" is for the item."""
        return (
            self.denies
            and not self.removes
            and any(
                self.word(at - 1) in ("to", "say", "said") and not self._items.is_familiar(word)
                for at, word in enumerate(self.words)
                if word in ("drop", "cut", "skip", "scrap", "ditch", "abandon")
            )
        )

    @cached_property
    def keeps(self) -> bool:
        goes_on = self.has("all i|on with|stick to|stick with|yes")
        goes_on |= self.has("only|just") and not self.has("is just|is only|are just")
        leaves = self.verb == "leave" and not self.has_any(lex.PARTICLES)
        own = [word for word in self.words[1:] if self._items.is_familiar(word)]
        stays = bool(lex.KEEPING.intersection(self.words).difference(own))
        stays &= not self.has("stay out|stay away|keep out")
        stays &= not self.is_an_order or self.verb in lex.KEEPING
        return self.denies_a_removal or ((goes_on or leaves or stays) and not self.rejects)

    @cached_property
    def adds(self) -> bool:
        marked = self.has("also|as well|on top|in addition|additionally|plus|alongside|afterwards")
        afterthought = self.has("one more|an extra|extra step|next to them|bonus|while you are")
        afterthought |= self.has("forgot|another|further|after that") and not self.is_negated
        afterthought &= not self.has("another day|another time")
        too = self.has("too") and not is_content(self.word(self.words.index("too") + 1) or ".")
        is_marked = marked or afterthought or (too and not self.has("too much|too many"))
        # "Drop the logo too" takes one more item away.
        names_an_item = any(mention.share >= WELL_COVERED for mention in self.mentions)
        return is_marked and not (self.rejects and names_an_item and len(self.novel) < 2)

    @cached_property
    def substitutes(self) -> bool:
        """What it names takes the place of something."""
        in_its_place = self.has_near(frozenset({"its", "their", "that"}), lex.PLACES)
        return in_its_place or self.has(
            "in with|in comes|instead|rather have|rather see|sooner|rather you"
        )

    @cached_property
    def asks(self) -> bool:
        """It asks for something, whether that is new or not."""
        if self.is_an_order:
            return not self.keeps or self.verb == "keep"
        wishes = self.has_any(lex.WANTS - {"like", "after", "wish"})
        wishes |= self.has("would like|missing|am asking|would ask|would be nice|would be good")
        names_it = self.has("what i|what we|what you") and self.has_any(lex.BE)
        obliges = self.has("should|must|has to|have to|ought|how about|let us|please")
        obliges |= self.has("we will|you will be|gets a|gets an")
        is_about_the_past = self.has(
            "i must|i have to|i should|should have|should not have|must be from"
        )
        return (wishes or names_it or obliges or self.substitutes) and not is_about_the_past

    @cached_property
    def asks_for_it(self) -> bool:
        """It asks for what another clause has named."""
        by_pronoun = self.word(self.verb_at + 1) in ("one", "it", "them", "that", "some")
        puts_it_in = self.verb in ("add", "include") or (
            self.verb in lex.TASK_VERBS and self.has("in|on|please") and not self.keeps
        )
        now = self.has("go in|for it now|asking now") or self.words[-3:] == ["to", "go", "on"]
        return self.asks and not self.rejects and ((by_pronoun and puts_it_in) or now)

    @cached_property
    def recalls(self) -> bool:
        """It says what the person did ask for."""
        says_so = self.has_near(frozenset({"i", "my", "were"}), lex.SAYING - {"want", "idea"})
        return says_so and not self.rejects

    @cached_property
    def mentions(self) -> list[Mention]:
        if places := self._items.positions(self.words):
            return [Mention(index, 1.0, frozenset()) for index in places]
        # The verb that removes is no part of what it removes, even if an item has that word too.
        skipped = self.verb_at if self.removes and stem(self.verb) in _REMOVING else -1
        words = [
            word
            for at, word in enumerate(self.words)
            if at != skipped and self._may_name_an_item(at)
        ]
        found = self._items.mentions(words)
        return [mention for mention in found if not self.upholds(mention.item)]

    @cached_property
    def novel(self) -> list[str]:
        """What it names that no item does."""
        return [
            word
            for at, word in enumerate(self.words)
            if is_content(word)
            and word not in _ABOUT_US
            and not (at == self.verb_at and self.is_an_order)
            and not (self.removes and (stem(word) in _REMOVING or word in lex.VERDICTS))
            and not self._items.is_familiar(word)
            and not (word in lex.ORDINALS or self.word(at - 1) in lex.ORDINALS)
        ]

    def _may_name_an_item(self, at: int) -> bool:
        """Neither "the plan" does, nor what only says when: "do X before you zip it"."""
        is_the_plan = self.word(at) in ("plan", "list") and self.word(at - 1) == "the"
        when = {"before", "after", "while", "when"}
        says_when = any(self.word(n) in when and self.word(n + 1) == "you" for n in range(3, at))
        return not (is_the_plan and not is_content(self.word(at + 1) or ".")) and not (
            says_when and len(self.novel) > 1
        )

    def upholds(self, item: int) -> bool:
        """To be against what an item forbids is to agree with it. Only words about the ban itself,
        or a second negation, are against the item."""
        negations = sum(word in lex.NEGATIONS for word in self.words) + self.is_question
        is_about_the_ban = self.has_any(lex.BANS | lex.INVENTING) or self.has("no longer|anymore")
        is_against = self.denies or self.forbids or self.is_question
        return self._items.forbids(item) and is_against and negations == 1 and not is_about_the_ban
