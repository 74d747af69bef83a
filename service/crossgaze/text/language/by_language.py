"""The rules of each language. One without an entry gets the defaults."""

from crossgaze.text.language.rules import Cues, Language

_ENTRIES = {
    "en": Language(
        Cues(
            before_number="nos?|n|figs?|art|vols?|pp?|ch|chap|sec|para|eq|tab|ref|tel|ext|ver|rev"
            "|op|est|min|max|ca?|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec",
            never_last=r"approx|appr|incl|excl|esp|resp|cf|viz|vs|e\.g|i\.e|a\.k\.a|avg|attn",
            titles="Mrs?|Ms|Dr|Prof|Sen|Rep|Gov|Gen|Lt|Col|Sgt|Capt|Rev|Mt",
            seldom_last="dept|univ|assn|govt|intl|misc|bros|ave|blvd",
            openers="The|This|That|These|There|Then|It|He|She|We|They|You|But|And|In|If|Please"
            "|What|How",
            line_openers="The|This|These|That|There|An?|We|You|He|She|It|They|Our|Your|My|Please"
            "|If|When|In|On|For|To|Do|How|What|Why|Thanks?",
            dangling="the|an?|of|and|or|but|to|for|with|from|by|at|that|than|as|your|our|their|my"
            r"|its|is|are|was|were|has|have|(?:Mrs?|Ms|Dr|Prof)\.",
            reporting="ask|sa(?:id|y)|shout|cried|repl|wr[io]te|add|exclaim",
            conjunctions="and|but|or|because|which|while|although|when",
            exclaimed_names="Yahoo",
            after_price="[mb]illion|trillion|thousand|bn|per|each|an?|off",
            afternoon=r"p\.? ?m",
        ),
        always_capital=("I",),
    ),
    "de": Language(
        Cues(
            before_number="nr|abs",
            never_last="bzw|ggf|inkl|vgl|evtl|zzgl|sog",
            openers="Der|Die|Das|Eine?|Er|Sie|Es|Wir|Ich|Im|Aber|Doch|Und|Dann",
            line_openers="Der|Die|Das|Wir|Ich|Es|Bitte",
            dangling="der|die|das|den|dem|des|eine[mnrs]?|und|oder|von|für|im|zu[mr]",
        ),
        dotted_ordinals=True,
        capitalised_nouns=True,
        compounds=True,
    ),
    "es": Language(
        Cues(
            never_last="aprox",
            openers="El|Los",
            line_openers="El|Los",
            dangling="el|los|las|del|una",
        )
    ),
    "fr": Language(
        Cues(
            titles="Mme|Mlle",
            openers="Les?|La|Il|Elle|Nous",
            line_openers="Les?|La|Nous|Je|Il",
            dangling="le|la|les|de|du|une?|et",
        )
    ),
    "it": Language(Cues(dangling="il|di")),
    "nl": Language(Cues(dangling="het|een"), compounds=True),
    "ru": Language(Cues(before_number="рис|стр|ст", dangling="и|в|на|с")),
    "tr": Language(capitals={"i": "İ"}),
    **dict.fromkeys(("da", "fi", "hu", "is", "nb", "sv"), Language(compounds=True)),
}
_DEFAULT = Language()

CUES = Cues(
    **{
        name: "|".join(filter(None, (getattr(each.cues, name) for each in _ENTRIES.values())))
        for name in vars(Cues())
    }
)


def rules_for(code: str) -> Language:
    return _ENTRIES.get(code.partition("-")[0], _DEFAULT)
