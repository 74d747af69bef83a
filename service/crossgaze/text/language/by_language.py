"""The rules of each language. One without an entry gets the defaults, and what CLDR knows."""

from crossgaze.text.language.rules import Cues, Language, Stops

# Texts in any language borrow these, with names and citations.
BORROWED = Stops(
    never_last=r"cf|viz|vs|e\.g|i\.e|a\.k\.a",
    titles="Mrs?|Ms|Dr|Prof|Mme|Mlle|Lt|Sgt|Capt|Mt|P\\.?S",
    before_number="nr|no|fig|art|vol|pp?|tel|ca|op",
    seldom_last="inc|ltd|corp|bros|jr|(?-i:St|Co)",
    often_last="etc",
    lettered=r"v[ií]tam[ií]+n\w*|[he]+patit\w*|pl[aá]no?|t[yi]p[eo]?|s[eé]ri[ea]|витамин\w*"
    r"|вітамін\w*|гепатит\w*|план|тип[ау]?",
)

_DOTTED_I = {"i": "İ", "ı": "I"}
_NORWEGIAN = Language(
    stops=Stops(
        never_last=r"f\.eks|bl\.a|dvs|evt?|hhv|iflg|inkl|ekskl|jf|pga|ang|vedr|mht|ifm|adm|dr|hr",
        before_number="kl|kr|kap|pkt|tlf|s",
        seldom_last="mill|mrd",
        often_last=r"osv|m\.m|m\.fl|o\.l|mv|kr",
        lettered="gruppe|klasse|vedlegg|punkt",
        openers="De[nt]?|Dette|Han|Hun|Vi|Jeg|Men|Så|Da|Nå|Her|Etter|Derfor|Deretter",
    ),
    compounds=True,
)

_ENTRIES = {
    "ar": Language(stops=Stops(never_last=r"د|أ|أ\.د|ص|ص\.ب")),
    "az": Language(capitals=_DOTTED_I, verb_last=True),
    "bg": Language(
        stops=Stops(
            never_last="ул|бул|пл|гр|проф|доц|акад|инж|ген|св|напр|вж|т\\.нар",
            before_number="чл|ал|стр|бр|тел",
            seldom_last="хил|млн|млрд",
            often_last="др|лв",
        )
    ),
    "cs": Language(
        stops=Stops(
            never_last="např|tzv|tj|tzn|resp|popř|příp|mj|zejm|vč|srov|sv|ul|nám|angl|lat|ing|mgr"
            "|bc|doc|prof|dr|mudr|judr|phdr|rndr|mvdr|gen|plk|kpt|npor|arch|pí",
            before_number="č|čl|odst|str|obr|tab|kap|písm|roč|max|min|r|s",
            seldom_last="spol|st|tis|mil|mld",
            often_last="atd|apod|aj|hod|min|stol|sb|kč",
            lettered=r"skupin\w+|tříd\w+|příloh\w+|variant\w+|bod[uě]?|typu",
            openers="To|Ten|Ta|Tento|Tato|Toto|Je|Byl[aoiy]?|Pak|Potom|Poté|Ale|Když|Podle|Proto"
            "|Dnes|Nyní|On[ai]?|My|Já|Po|Na|Ve?|Za|Od|Do|Pro|Při",
        )
    ),
    "da": Language(
        stops=Stops(
            never_last=r"f\.eks|bl\.a|dvs|evt|hhv|iflg|inkl|ekskl|jf|pga|ang|vedr|mht|ifm|adm|dr"
            "|hr|frk|skt|kgl|chr",
            before_number="kl|kr|kap|pkt|stk|tlf|s",
            seldom_last="mio|mia|mill",
            often_last=r"osv|m\.m|m\.fl|mv|kr|pct",
            lettered="gruppe|klasse|bilag|punkt",
            openers="De[nrt]?|Dette|Han|Hun|Vi|Jeg|Men|Så|Da|Nu|Her|Efter|Derfor|Derefter",
        ),
        compounds=True,
    ),
    "de": Language(
        Cues(
            line_openers="Der|Die|Das|Wir|Ich|Es|Bitte",
            articles="dem|eine[mnr]|und|oder|von|für|im|zu[mr]",
            dangling="der|die|das|den|dem|des|eine[mnrs]?|und|oder|von|für|im|zu[mr]",
        ),
        Stops(
            never_last=r"bzw|ggf|inkl|exkl|vgl|evtl|zzgl|bspw|bzgl|ehem|geb|gest|insb|lt|hl"
            r"|engl|lat|frz|dt|ca|z\.b|d\.h|u\.a|z\.t|v\.a|dipl|ing|hrsg",
            titles="Hr|Fr|med|sog",
            before_number="abs|abb|bd|kap|tab|ziff|max|min|mind|rd|s",
            seldom_last=r"usw|str|jh|jhd|chr|mio|mrd|tsd|std|min|\w+str",
            lettered="gruppe|klasse|anlage|anhang|punkt|variante|gleis|halle",
            openers="De[mnrs]|Die|Das|Dies(?:e[mnrs]?)?|Ein(?:e[mnrs]?)?|Er|Sie|Es|Wir|Ich|Du|Ihre?"
            "|Man|Seine?|Meine?|Im|In|Am|An|Auf|Aus|Beim?|Mit|Nach|Seit|Vo[mnr]|Zu[mr]?|Für|Um|Bis"
            "|Über|Unter|Durch|Aber|Doch|Und|Oder|Denn|Dann|Da(?:nach|bei|her|mit|zu|für|rauf)?"
            "|Dort|Hier|Heute|Jetzt|Nun|Später|Auch|Als|Wenn|Weil|Während|Obwohl|So|Nur|Noch|Nicht"
            "|Außerdem|Deshalb|Trotzdem|Zudem|Allerdings|Alles?|Viele|Beide|Keine?|Was|Wer|Wie|Wo"
            "|Warum|Bitte|Leider",
        ),
        capitalised_nouns=True,
        compounds=True,
    ),
    "el": Language(
        stops=Stops(
            never_last=r"δηλ|βλ|πρβλ|καθ|δρ|αγ|λεωφ|οδ|κ\.κ",
            titles=r"κ|κα|π\.χ",
            before_number="αρ|αριθ|σελ|παρ|κεφ|τηλ",
            seldom_last="εκατ|εκ|δισ|χλμ|αι",
            often_last=r"κ\.λπ|κλπ|κτλ|κ\.ά",
            lettered="βιταμίνης?|ομάδας?|τύπου|σχέδιο|παράρτημα",
            openers="Ο|Η|Το|Οι|Τα|Τη[νς]?|Στ(?:ο|ον|η|ην|α|ις)|Αυτ[όήά]ς?|Μετά|Όμως|Αλλά|Δεν|Θα",
        ),
        bare_capitals=True,
        extra_stop=";",
    ),
    "en": Language(
        Cues(
            line_openers="The|This|These|That|There|An?|We|You|He|She|It|They|Our|Your|My|Please"
            "|If|When|In|On|For|To|Do|How|What|Why|Thanks?",
            dangling="the|an?|of|and|or|but|to|for|with|from|by|at|that|than|as|your|our|their|my"
            r"|its|is|are|was|were|has|have|(?:Mrs?|Ms|Dr|Prof)\.",
            articles="the|of|and|or|with|from|our|your|their",
            determiners="the|an?|some|one|two|three|four|half",
            prepositions="with|for|from|by|at|in|on",
            mid_sentence="must|can(?! of)|cannot|will|shall|should|would|could|is|are|was|were|when"
            "|because|which|who|whose|until|unless",
            before_limit="than|over|under|above|below|least|most|exceeds?|be|is",
            before_literal="type|typing|enter|press|hit|reply|replying|text|texting|send|code|word",
            parties="Landlord|Tenant|Less(?:ee|or)|Borrower|Lender|Licens(?:ee|or)|Buyer|Seller"
            "|Purchaser|Vendor|Supplier|(?:Subc|C)ontractor|Employe[er]|Guarantor|Customer"
            "|Franchis(?:ee|or)|Assign(?:ee|or)|Insurer|Policyholder|Debtor|Creditor",
            stressed="NO|DO|OR|IF|MY|ME|WE|BE",
            reporting="ask|sa(?:id|y)|shout|cried|repl|wr[io]te|add|exclaim",
            conjunctions="and|but|or|because|which|while|although|when",
            counted="(?:second|minute|hour|day|week|month|year|time|item|file|result|message|user"
            "|character|byte|page|row|point|error|comment|attempt|digit|word|line)s|people",
            after_price="[mb]illion|trillion|thousand|bn|per|each|an?|off",
            afternoon=r"p\.? ?m",
        ),
        Stops(
            never_last="approx|appr|incl|excl|esp|resp|avg|attn",
            titles="Sen|Rep|Gov|Gen|Col|Rev|Drs|Messrs|Maj|Adm|Cpl|Pvt|PVT|Supt|Det|Insp|Hon|Fr|Ft|v",
            before_number="nos|n|figs|vols|ch|chap|sec|para|eq|tab|ref|ext|ver|rev|est|min|max|c"
            "|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec",
            seldom_last="dept|univ|assn|govt|intl|misc|ave|blvd|sr",
            lettered="group|class|grade|annex|appendix|exhibit|option|section|gate|terminal|size"
            "|letter|row|column|block|point|war",
            openers="The|This|That|These|Those|There|Then|It|Its|He|She|We|They|You|I|His|Her|Our"
            "|Their|My|Your|But|And|So|In|If|Please|What|How|Why|Who|When|Where|However|After"
            "|Yes|No|Maybe|Thanks?|Hello|Hi|Hey|Wow|Oh|Really|Sorry|OK|Ok|Let",
        ),
        always_capital=("I",),
        ongoing=r"\w+ing",
        prefixes="[Rr]e|[Uu]n|[Pp]re|[Dd]e|[Dd]is|[Mm]is|[Nn]on|[Ss]ub",
        endings="ings?|ed|ers?|able|ly|ness|ment|ish|i[sz]e[ds]?",
    ),
    "es": Language(
        Cues(line_openers="El|Los", dangling="el|los|las|del|una"),
        Stops(
            never_last=r"aprox|ej|p\.ej|sr|sra|srta|sres|dr|dra|dña|lic|ing|prof|gral|avda|av|sta"
            "|sto|excmo|ilmo",
            titles="EE",
            before_number="núm|págs?|cap|máx|mín",
            seldom_last="uds?|vds?|uu|cía|dpto|depto",
            lettered="grupo|clase|anexo|opción|letra|punto",
            openers="El|Los|Las?|Una?|Él|Ella|Ellos|Yo|Est[aeo]s?|Eso|Pero|Luego|Después|Entonces"
            "|Ahora|Sin|En|Por|Se|No|Es|Sus?",
        ),
        ordinal_signs=True,
    ),
    "et": Language(stops=Stops(never_last="nt|nn|vt|hr|pr|dr|prof", often_last="jne|jt|jm|vms")),
    "fi": Language(
        stops=Stops(
            never_last="esim|mm|ns|ks|vrt|ts|ko|em|engl|lat|ruots|prof|tri|toim|os",
            before_number="n|s|v|klo|nro|puh",
            often_last="jne|ym|yms|tms|milj|mrd|eaa|jaa|ekr|jkr",
            lettered=r"ryhmä\w*|luok\w+|liite|suunnitelma",
            openers="Hän|Hänen|He|Me|Minä|Se|Sen|Ne|Tämän?|Nämä|Sitten|Mutta|Kun|Jos|Nyt|Myös"
            "|Lisäksi|Siellä|Vuonna",
        ),
        compounds=True,
    ),
    "fr": Language(
        Cues(line_openers="Les?|La|Nous|Je|Il", dangling="le|la|les|de|du|une?|et"),
        Stops(
            never_last=r"p\.ex|av|apr|bd|boul",
            titles="MM|Mmes|Mgr|Pr|Ste",
            before_number="env|chap|tél|réf|éd|max|min",
            seldom_last="ex|cie|éd",
            lettered="groupe|classe|annexe|option|lettre|point|catégorie|permis|porte",
            openers="Les?|La|L|Une?|Des|Ils?|Elles?|Nous|Vous|Je|J|Tu|On|Ce|Cet|Cette|Ces|C|Cela"
            "|Mais|Puis|Ensuite|Alors|Dans|En|Pour|Après|Son|Sa|Ses",
        ),
    ),
    "he": Language(stops=Stops(never_last="[א-ת]")),
    "hi": Language(
        stops=Stops(
            # After the titles come the names of Latin letters, which serve as initials.
            never_last="डॉ|डा|प्रो|पं|स्व|श्री|सु|कु|मो|ए|बी|सी|डी|एफ|जी|एच|आई|जे|के|एल|एम|एन|ओ|पी"
            "|आर|एस|टी|यू|वी|वाई",
            before_number="रु|सं|नं|पृ",
            seldom_last="ई|पू|कि|मी|लि",
        ),
        verb_last=True,
    ),
    **dict.fromkeys(
        ("bs", "hr", "sr"),
        Language(
            stops=Stops(
                never_last="npr|tzv|tj|dr|mr|prof|sv|ul|gđa|нпр|тзв|тј|др|проф|св|ул",
                before_number="br|str|čl|бр|стр|чл",
                often_last="itd|sl|god|итд|сл|год",
                openers="On[aio]?|To|Ov[ao]|Ali|Zatim|Nakon|Он[аио]?|То|Ов[ао]|Али|Затим|Након|У",
            )
        ),
    ),
    "hu": Language(
        stops=Stops(
            never_last=r"pl|kb|ill|ún|ld|vö|dr|prof|id|ifj|özv|szt|ford|szerk|kr|i\.sz",
            before_number="sz|max|min",
            seldom_last="kft|zrt|nyrt|rt|bt|krt|u",
            often_last="stb",
            openers="Az?|Ez|Ezt|Ezért|Ő|Én|Mi|De|És|Nem|Egy|Ha|Most|Aztán|Utána|Akkor|Ott|Itt",
        ),
        compounds=True,
    ),
    "hy": Language(extra_stop=":"),  # typed for its own full stop, which looks the same
    "is": Language(
        stops=Stops(never_last=r"t\.d|þ\.e|m\.a|skv|sbr|dr|sr", before_number="kl|bls"),
        compounds=True,
    ),
    "it": Language(
        Cues(dangling="il|di"),
        Stops(
            never_last=r"sig|sigg|sig\.ra|dott|dott\.ssa|dr|prof|prof\.ssa|avv|ing|arch|geom|rag|on"
            "|sen|mons|gen|egr|gent|spett|cfr|es",
            before_number="pagg?|n|num|cap|artt|tab",
            often_last="ecc",
            lettered="gruppo|girone|classe|allegato|opzione|lettera|punto|piano|patente",
            openers="Il|Lo|La|L|Gli|Le|Una?|Lui|Lei|Io|Noi|Loro|Quest[aeio]|Poi|Ma|Dopo|Ora|Allora"
            "|Quindi|Non|Si|Nel|Nella|In|Per|È",
        ),
        ordinal_signs=True,
    ),
    "ko": Language(verb_last=True, dotted_ordinals=True),
    "lv": Language(stops=Stops(never_last=r"piem|t\.i|t\.s|sk|prof", often_last=r"utt|u\.c")),
    "nb": _NORWEGIAN,
    "nl": Language(
        Cues(dangling="het|een"),
        Stops(
            never_last=r"bijv|bv|o\.a|d\.w\.z|m\.b\.t|i\.p\.v|t\.o\.v|incl|excl|evt|resp|zgn|vgl"
            "|dhr|mevr|mw|mr|dr|drs|ir|ing|prof|ds|st",
            before_number="blz|max|min|afb|ong",
            often_last="enz|mln|mld",
            lettered="groep|klasse|bijlage|optie|punt|poule|rijbewijs",
            openers="De|Het|Een|Hij|Zij|Ze|Wij|We|Ik|Dit|Dat|Deze|Die|Er|Maar|Daarna|Toen|Nu|Ook",
        ),
        compounds=True,
        digraphs=("IJ",),
    ),
    "nn": _NORWEGIAN,
    "no": _NORWEGIAN,
    "pl": Language(
        stops=Stops(
            never_last=r"np|tzw|tj|tzn|m\.in|ul|al|pl|im|św|ks|prof|dr|hab|inż|mgr|gen|płk|kpt|por"
            "|red|zob|ang|łac|niem|woj|pt|ds|ws|wg",
            before_number="ok|godz|str|ust|poz|rys|tab|ur|zm|s",
            seldom_last="tys",
            often_last="itd|itp|proc|godz|min|zł|gr",
            lettered=r"witamin\w+|grup\w+|klas\w+|kategori\w+|załącznik\w*|typu|punkt\w*",
            openers="To|Ten|Ta|Te|On[aei]?|Ja|My|Jest|Był[aoy]?|Potem|Następnie|Ale|Jednak|Nie|Gdy"
            "|Teraz|Po|Na|We?|Od|Do",
        ),
        dotted_ordinals=True,
    ),
    "pt": Language(
        stops=Stops(
            never_last=r"aprox|p\.ex|sr|sra|srta|srs|dr|dra|prof|profa|eng|exmo|exma|av|sta|sto|pe"
            "|sras|drs|dras|ilm[oa]|exm[oa]s|revm[oa]|arq",
            titles="Cel|Dep|Sen|Gen|Ten|Sgt|Maj|Alm|Des|Gov|Pres|Rev|Pça|Trav|Rod",
            before_number="págs?|núm|n|cap|máx|mín|séc|fls?|inc|apto?|proc",
            seldom_last="ltda|cia|ex",
            lettered="grupo|classe|anexo|opção|letra|ponto",
            openers="Os?|As?|Uma?|El[ae]s?|Eu|Nós|Est[ae]s?|Is[st]o|Mas|Depois|Então|Agora|Em|N[ao]"
            "|Não|Por|É|Às?|Aos?|Para|Já|Há|Vocês?",
        ),
        ordinal_signs=True,
    ),
    "ro": Language(
        stops=Stops(
            never_last="dl|dna|dr|prof|ing|str|bd|sf|jud|ex|aprox",
            before_number="pag|alin|cap|sec",
            openers="El|Ea|Ei|Eu|Noi|Acest|Aceasta|Apoi|Dar|După|În|Nu",
        )
    ),
    "ru": Language(
        Cues(dangling="и|в|на|с"),
        Stops(
            never_last=r"ул|пер|просп|пл|св|проф|акад|доц|ген|тов|напр|ср|англ|лат"
            r"|фр|греч|пос|оз|т\.е|т\.к|т\.н|т\.ч",
            before_number="рис|стр|ст|табл|гл|кв|корп|тел|ок|род|ум|[дспчт]",
            seldom_last="им|обл|см|гг|вв|пр|долл|тыс|млн|млрд",
            often_last=r"др|руб|коп|чел|шт|мин|т\.д|т\.п|н\.э",
            lettered=r"групп\w+|класс\w*|категори\w+|приложени\w+|пункт\w*|вариант\w*|букв\w+",
            openers="Он[аои]?|Мы|Я|Вы|Это|Эт[аи]|Этот|Его|Её|Их|Но|Потом|Затем|После|Однако|Там"
            "|Теперь|Тогда|Когда|Если|В|На|По|С",
        ),
    ),
    "sk": Language(
        stops=Stops(
            never_last="napr|tzv|tj|resp|príp|sv|ul|nám|ing|mgr|doc|prof|dr|mudr|judr|phdr|rndr",
            before_number="č|čl|ods|str|obr|r|s",
            seldom_last="tis|mil|mld",
            often_last="atď|pod|hod|stor",
            openers="To|Ten|Tá|Tento|Je|Bol[aoi]?|Potom|Ale|Keď|Podľa|Preto|On[ai]?|Po|Na|Vo?",
        )
    ),
    "sl": Language(
        stops=Stops(
            never_last=r"npr|tj|t\.i|oz|dr|mag|prof|sv|ul|gl",
            before_number="št|str|čl",
            often_last="itd|ipd|idr",
            openers="To|Ta|On[ai]?|Potem|Nato|Toda|Ko|Po|Na|V",
        )
    ),
    "sv": Language(
        stops=Stops(
            never_last=r"t\.ex|bl\.a|dvs|d\.v\.s|s\.k|p\.g\.a|pga|fr\.o\.m|t\.o\.m|f\.d|inkl|exkl"
            "|resp|jfr|enl|ang|ev|dr|prof",
            before_number="kl|kap|sid|tfn|s",
            often_last=r"osv|o\.s\.v|m\.m|m\.fl|kr|milj|st",
            lettered="grupp|klass|bilaga|punkt",
            openers="De[nt]?|Detta|Han|Hon|Vi|Jag|Men|Sedan|Då|Nu|Här|Där|Efter|Därför",
        ),
        compounds=True,
    ),
    "tr": Language(
        stops=Stops(
            never_last="dr|prof|doç|yrd|öğr|av|sn|bkz|örn|hz|alb|gen|org|müh|uzm|op",
            before_number="s|sf|md",
            seldom_last="cad|sok|mah|apt|şti|bul|yy|vb|vd",
            openers="Bu|Bunu|Bunun|Bunlar|Şu|O|Onu|Onun|Onlar|Ben|Biz|Sen|Siz|Ama|Ancak|Fakat|Sonra"
            "|Daha|Şimdi|Çünkü|Ayrıca|Ve",
        ),
        dotted_ordinals=True,
        verb_last=True,
        capitals=_DOTTED_I,
    ),
    "uk": Language(
        stops=Stops(
            never_last=r"вул|просп|пров|пл|ім|св|проф|акад|доц|ген|напр|див|англ|лат|смт|оз|т\.зв",
            before_number="рис|мал|стор|ст|табл|буд|кв|тел|бл|[спчт]",
            seldom_last="обл|рр|ст|дол|тис|млн|млрд",
            often_last=r"ін|грн|коп|хв|т\.д|т\.п|н\.е",
            lettered=r"груп\w+|клас\w*|категорі\w+|додат\w+|пункт\w*|варіант\w*",
            openers="Він|Вон[аои]|Ми|Я|Ви|Це|Цей|Ця|Його|Її|Але|Потім|Після|Однак|Проте|Там|Тепер"
            "|Тоді|Коли|Якщо|У|В|На|За",
        )
    ),
    "vi": Language(
        stops=Stops(
            titles="TP|[Tt]p|TS|ThS|GS|PGS|BS|KS|TT|Q|P",
            before_number="tr",
            often_last=r"v\.v",
            lettered="nhóm|loại|bảng|hạng|gan",
            openers="Tôi|Chúng|Họ|Nó|Ông|Bà|Cô|Các|Những|Một|Nhưng|Sau|Khi|Nếu|Đây|Đó|Điều|Tuy",
        )
    ),
}
_DEFAULT = Language()
# Many other languages say a word twice and mean one thing by it, as Turkish does in yavaş yavaş.
_WITHOUT_REDUPLICATION = frozenset(
    {"bg", "bs", "ca", "cs", "da", "de", "en", "es", "et", "fi", "fr", "gl", "hr", "lt", "lv"}
    | {"nb", "nl", "nn", "no", "pl", "pt", "ro", "ru", "sk", "sl", "sr", "sv", "uk"}
)

CUES = Cues(
    **{
        name: "|".join(filter(None, (getattr(each.cues, name) for each in _ENTRIES.values())))
        for name in vars(Cues())
    }
)


def rules_for(code: str) -> Language:
    return _ENTRIES.get(code.partition("-")[0], _DEFAULT)


def may_reduplicate(code: str) -> bool:
    return code.partition("-")[0] not in _WITHOUT_REDUPLICATION


def listed_languages() -> list[str]:
    return list(_ENTRIES)
