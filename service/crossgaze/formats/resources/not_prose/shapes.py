"""Recognize patterns, addresses and code by their shape.

Each pattern must match the whole value. It is tried once, from the start, and its repeats are
possessive or bounded, so the time is linear.
"""

import re

from crossgaze.formats.resources.not_prose.vocabulary import KEY_NAMES

BOOLEAN, DATE_PATTERN = "boolean", "date pattern"

# The fields of Unicode's, Java's, .NET's and Moment's patterns. "Add" and "Hmm" are none.
_FIELD = r"""(?: y{1,4}+ | Y{1,4}+ | M{1,5}+ | L{1,5}+ | d{1,4}+ | Do | D{1,4}+ | E{1,6}+ | c{3,5}+
    | H{1,2}+ | h{1,2}+ | k{1,2}+ | m{1,2}+ | s{1,2}+ | S{1,9}+ | f{2,7}+ | tt | a{1,3}+ | A
    | z{1,4}+ | Z{1,5}+ | X{1,3}+ | x{3} | Q{1,4}+ | w{1,2}+ | G | K | uuuu )"""
_RUN_OF_FIELDS = rf"""(?:
    (?=[A-Za-z]{{0,20}}?(?:yy|YY|MM|HH|hhmm|yM|ddT|DDT|mma|ssZ|ssX|ffZ|ffK|ffz|SSZ|SSX))
      (?:{_FIELD}|T)++ | {_FIELD}
) (?![A-Za-z])"""
_DATE_LITERAL = (
    r"(?: '[^']{0,20}+' | \[[^\[\]]{1,20}+\] | \\. | [\s/.,:()+_\-–·年月日時时分秒년월일] )"
)
DATE_FIELDS = rf"{_DATE_LITERAL}*+ (?: {_RUN_OF_FIELDS} {_DATE_LITERAL}*+ )++"
_SURE_FIELD = r"""
    (?: yy | YY | MMM | EEE | LLL | \Add\Z | dddd | [HhKkm]:(?:mm|ss) | HHmm | \bh\ a\b
      | \b(?:MM?[/.\-\ 月]{1,2}(?:dd?|DD?|y) | (?:dd?|DD?)[/.\-\ ]{1,2}(?:MM?|mm)
            | mm[/.\-]dd | y[/.\-年]MM?)(?![A-Za-z]) )"""
_DIRECTIVE = r"%[\-_0^\#:]?[EO]?[A-Za-z]"
_PHP_FIELD = r"[dDjlSFmMnYyaAgGhHisT]"
_DATE = rf"""
    (?=.{{0,80}}?{_SURE_FIELD}) {DATE_FIELDS}
  | (?=.{{0,80}}?%[\-_0^\#]?[YyBbHIMmAaTRZp](?![A-Za-z]))
        [\W年月日]*? (?: {_DIRECTIVE} (?:[^\w%]|[T_年月日時时分秒년월일]|(?<=\ )at(?=\ %))*+ )++
  | (?: %\d\$[tT][A-Za-z] [^\w%]*+ )++ | (?:\[[^\[\]]{{1,20}}+\]\ | dddd\ )++ LTS?
  | (?=.{{0,30}}?(?:[HhGg]:i|[FM]\ jS?\b|[md][/.\-]Y|Y[/.\-]m|[jd]\ [FM]\ Y))
        (?: {_PHP_FIELD}S? (?:[\ /.,:\-]++|\Z) )++
  # Go spells a pattern as one particular moment.
  | (?=.{{0,40}}?(?:15:04|Jan\w{{0,4}}\ _?0?2,?\ 2006|2006-01-02))
        (?: Mon(?:day)? | Jan(?:uary)? | MST | PM | [\d\W_TZ] )++
"""
_NUMBER = r"""
    (?=[^\#0]{0,8}+(?:\#[\#0,.]|0[.,]0*+\#|0\.0++(?:%|E|\ ?a|\Z)))
    (?: [\#0,.%‰¤$€£;()+\-\ ] | E(?=[+\-]?0) | \[(?:Red|Blue|Green)\] | (?<=0\ )[aKMB]\Z | a\Z )++
"""

_MODIFIER = r"""(?i: ctrl | control | cmd | command | alt | option | opt | shift | meta | super
    | win | mod | fn | strg | cmdorctrl | commandorcontrol | ctrlorcmd | primary )"""
_OTHER_KEY = r"""(?i: page\ ?(?:up|down) | (?:left|right|up|down)\ ?arrow | arrow[a-z]++
    | (?:back)?slash | num(?:pad)?\ ?\S | comma | period | equals? )"""
KEY = rf"(?: F\d\d?+ | {_OTHER_KEY} | (?i:{'|'.join(sorted(KEY_NAMES))})\b | \S )"
_CHORD = rf"""(?:
    (?: {_MODIFIER} \ ?\+\ ? | [⌘⌥⌃⇧] \ ?+ \+?+ \ ?+ (?=.) | <{_MODIFIER}> )++ {KEY}
  | (?: (?:Ctrl|Cmd|Alt|Shift|Meta|ctrl|cmd|alt) - )++ {KEY}
  | (?: (?:ctrl|control|alt|shift|meta) \ )++ (?:pressed\ )? (?:[A-Z][A-Z\d_]*+|\d)
) (?!\w)"""
_SHORTCUT = rf"{_CHORD} (?: (?:,\ |\ /\ |\ ) {_CHORD} )*+ | F\d\d? | Ctrl | Cmd | Esc"

_ADDRESS = r"""
    (?: [a-z][a-z\d+.\-]{1,30}+:// | www\.
      | (?:classpath|mailto|tel|urn|data|jdbc|magnet|geo):(?=\S) ) \S*+
  | (?: localhost(?=[:/]|\Z) | (?:[a-z\d\-]++\.)++(?:com|org|net|io|html?)(?=[:/\#?]) ) \S*+
  | [\dA-Fa-f]{2} (?::[\dA-Fa-f]{2}){5}
  | [\w.+\-]++ @ [\w\-]++ (?:\.[\w\-]++)++
"""
_STEP = r"(?:[A-Za-z\d_.~@%:*$+\-]|\{[\w.]*+\})++"
# A price has "/month" after it.
_PER = r"(?i:s|sec|min|hr?|hour|day|wk|week|mo|month|yr|year|user|seat|person|night|item|unit|page)"
_EXTENSION = r"\.(?:[a-z][a-z\d]{0,9}+|7z|3gp)"
_PATH = rf"""
    (?!(?:\$\d++)?(?:/\w++)?/{_PER}\.?\Z) (?=.{{0,200}}?[A-Za-z]{{2}})
        (?: ~ | [A-Z]: | \.\.? | \$\w++ | \$\{{[\w.]++\}} | %\w++% | \*\*? | \#
          | (?=/[a-z._]|/\w++/) )
        (?:/{_STEP}(?:(?:\ [A-Z]\w*+)++(?=/|\Z))?+)++ /? (?:[?\#]\S++)?
  | (?: [A-Z]: | \\\\[\w.\-]++ | %\w++% | HKEY_\w++ | \.\.? )
        (?: \\ (?:[\w.$*\-]++ (?:\ [A-Z(][\w()]*+){{0,3}}+)?+ )++
  | (?:{_STEP}/)++ (?: (?:[\w*%$\-]|\{{[\w.]*+\}})++ (?:{_EXTENSION})++ )?+ (?<![A-Z]/)
  | (?:[\w.\-]++\\)++ [\w\-]++ (?:{_EXTENSION})++
  | (?:[A-Z]\w*+ (?:\ [A-Z]\w*+)?+ /)++ [a-z\d][\w\-]*+ (?:{_EXTENSION})++
  | (?:src|assets|res|static|public|lib|api|docs|images|img) (?:/{_STEP}){{2,}}+
  | [@?] \+? (?:\w++:)? [a-z]++ / [\w.]++
  | (?: \*?+ (?:{_EXTENSION})++ (?:[,;|]\ ?+|\ |\Z) )++
"""
# "audio/video" and "font/size" are words, so a subtype of letters alone must be a known one.
_SUBTYPE = r"""(?: \* | [a-z]++[\d.+\-][\w.+\-]*+ | \d\w*+ | aac | alternative | avif | bmp
    | calendar | css | csv | flac | gif | hei[cf] | html | javascript | jpe?g | markdown | midi
    | mixed | mpeg | ogg | opus | otf | plain | png | quicktime | related | rtf | tiff | ttf | vcard
    | vtt | wav | web[mp] | woff | xml | yaml )"""
_MEDIA_TYPE = rf"""(?:
    (?: application/(?!form\b)[a-z\d*][\w.+\-]*+
      | (?:text|image|audio|video|font|multipart|message|model|\*) / {_SUBTYPE} )
    (?:;\ ?[a-z]++=[\w\-]++)*+ (?:,\ ?|\Z) )++
"""
_COLOUR = r"""
    \#(?:[\dA-Fa-f]{8}|[\dA-Fa-f]{6}|[\dA-Fa-f]{3,4})
  | (?:rgba?|hsla?|oklch) \( [\d\s.,%/deg]++ \)
"""
_SVG_PATH = r"(?=.{0,40}?\d[\s,\-]+\.?\d) [Mm] \s*+ [\d.\-] [\d\s.,+\-eMmLlHhVvCcSsQqTtAaZz]{4,}+"
_REGEX = r"""
    \^ (?=.{0,200}?[\\\[(*+|]) .* \$
  | \^ (?=\S{0,200}?[\\\[(*+?]) \S++ | \\b \S+ \\b | \.[*+]
  | (?=\S{0,200}?(?: \\[dwsDWS][+*?{\\] | \\p\{ | \[\^?(?:[^\]\s]{0,20}?(?:a-z|A-Z|0-9|\\[dws]))
                   | \(\?[:=!i<P] | \.[*+][?)$\\] | [(^]\.[*+] | \\\.[\w(]))
    (?: \[[^\[\]]{0,200}+\] | \S )++
"""

_TABLE = r"""[\w.`"\[\]]++"""
_SQL = rf"""
    (?=.{{0,400}}?[a-z*=_?;])
    (?: SELECT \s .{{1,400}}? \s FROM \s | INSERT \s (?:OR\ \w++\ )? INTO \s {_TABLE} \s*+ [(A-Z]
      | DELETE \s FROM \s {_TABLE} \s*+ (?:[;A-Z]|\Z) | UPDATE \s {_TABLE} \s++ SET \s
      | PRAGMA \s | WITH \s \w++ \s AS \s \( | (?:ORDER|GROUP) \ BY \ [a-z_]
      | (?:CREATE|DROP|ALTER|TRUNCATE) \s (?:UNIQUE\ )? (?:TABLE|INDEX|VIEW|TRIGGER) \s
        (?: IF\ (?:NOT\ )?EXISTS\ )?+ {_TABLE} \s*+ (?:[(;A-Z]|\Z) ) .*+
  # "Select one from the list" is a sentence, so keywords in lower case need more evidence.
  | (?i: select \s (?:\*|count\(\S++) \s from \s
       | insert \s into \s {_TABLE} \s*+ (?:\(\w++,|values\s*+\()
       | update \s {_TABLE} \s set \s \w++ \s*+ =
       | create \s table \s {_TABLE} \s*+ \(\w++\ \w++[\ (,]
       | (?: select \s [\w.]++ (?:,\ ?[\w.]++)*+ | delete ) \s from \s {_TABLE}
         (?: ; | \s (?:order|group) \s by \s | \s where \s [\w.]++ \s*+ (?:[=<>]|!=|like\ ['?]) )
    ) .*+
"""
_CSS_PROPERTY = r"""(?:
    (?: background | border | color | cursor | display | flex | float | font | height | margin
      | opacity | overflow | padding | position | width ) (?:-[a-z]++)*+
  | (?:align|box|justify|letter|line|max|min|text|vertical|white|z) (?:-[a-z]++)++
)"""
_CSS_LENGTH = r"-?[\d.]++(?:px|r?em|pt|dp|sp|v[hw])"
_CSS = rf"""
    (?=.{{0,200}}?(?:;|-[a-z]++:|\#|\d(?:px|r?em|pt)))
        (?: {_CSS_PROPERTY} : [^;:]++ (?:;\s*+|\Z) )++
  | [\w.\#*:>,\ \-]++ \{{ \s*+ {_CSS_PROPERTY} : .* \}}
  | (?=.{{0,40}}?{_CSS_LENGTH})
        (?: (?:{_CSS_LENGTH}|0|auto|solid|dashed|dotted|\#[\dA-Fa-f]++) (?:\ |\Z) ){{2,}}+
  | (?: [.\#][a-z]++[\-_] | (?:div|span|ul|li|td|input|button)[.\#][a-z] ) [\w\-]*+
        (?: (?:\ [>+~]\ |\ (?=[.\#])) [\w.\#\-]++ )*+
  | calc \( [^a-z]*+ (?:(?:px|r?em|v[hw])[^a-z]*+)*+
"""
_PROGRAM = r"""(?: sudo | npm | npx | yarn | pnpm | pip3? | apt(?:-get)? | brew | cargo | gem | git
    | docker | kubectl | curl | wget | ssh | chmod | mkdir | rm | ls | cd | adb | python3? | java
    | node | ffmpeg | tar | grep | cat | systemctl | composer | bash | sh )"""
# A message about a command has one of these words, which a command line has not.
_OF_A_MESSAGE = r"""\ (?: is | are | was | has | not | the | an? | to | for | and | or | with | in
    | of | can | will | must | unknown | error | [a-z]{3,20}ed ) (?![^\s.,:])"""
_COMMAND = rf"""
    (?:\$\ )? (?=(?:{_PROGRAM}|\./[\w.\-]++)\ ) (?!.{{0,400}}?{_OF_A_MESSAGE})
    (?= .{{0,200}}?\ (?:--?[a-zA-Z]|[~.]?/\w|\w++://|\|\ [a-z])
      | (?:sudo\ )? \S++\ (?:install|add|run|clone|init|pull|push|compose|status|start)\b )
    [^\n]{{1,400}}+ (?<![a-z][.!?:])
"""
_ARGUMENTS = r"\( (?:[^()]++|\([^()]*+\))*+ \)"
_CODE = rf"""
    \[?+ \s*+ \{{ \s*+ "[^"]*+" \s*+ : .* [}}\]]
  | (?= [\w$]++(?:\.[A-Za-z_]|\(\)|\(['"]|\(--) | [a-z]++[A-Z_]\w*+\((?!e?s\)) | .*\);\Z )
        [A-Za-z_$][\w$.]*+ {_ARGUMENTS} (?:\.\w++{_ARGUMENTS})*+ ;?
  | (?: function \ ?+\w*+\ ?+ {_ARGUMENTS} \s*+ \{{ | (?:if|for|while) \ ?+ {_ARGUMENTS} \s*+ \{{\s
      | (?:const|let|var) \ \w++ \ =\  | (?:{_ARGUMENTS}|[a-z]) \ =>\ [\w.]*+\ ?[{{(*+]
      | def \ \w++ {_ARGUMENTS} : | return \ [\w.]++;\Z | [a-z_][\w.]*+ \ [+\-]?=\ (?=[^;]*+;\Z)
      | javascript:\S | ```\w*+\Z | \#!/ | <\?php | \#include \ ?[<"]
      | (?:query|mutation) (?:\ \w++)?+ \ ?\{{\s | [\w.]++,\ [\w.]++,\ Version=\d ) .*+
  | (?=.{{0,200}}?%m(?:sg)?\ ?%n) (?: %[\d.\-]*+[A-Za-z]++ (?:\{{[^{{}}]*+\}})?+ | [^\w%] )++
  | (?:[\d*/,?\-]++\ ){{4,6}}+ (?:MON|TUE|WED|THU|FRI|SAT|SUN|[,\-])++
  | import \ (?: [\w.*]++; | (?:\w++|\{{[\w\ ,]++\}}) \ from \ ['"][\w@/.\-]++['"];? )
  | (?=.{{0,200}}?(?:[=!]==?|&&|\|\|)) [a-z_!][\w.]*+
        (?: \ ?+ (?:[=!]==?|[<>]=?|&&|\|\|) \ ?+ (?:[\w.!]++|'\w*+'|"\w*+") ){{2,}}+ ;?
  | [?&]?+ (?: [a-z_][\w.\-]*+ = [\w.,:/%$@{{}}+\-]++ (?:[&;]|\Z) )++
  | (?: --?[a-zA-Z] (?:(?<=--.)[\w\-]*+(?<!-))? (?:=\S++)? (?:\ |\Z) )++
  | //[\w*]++ [/\[] \S++
  | for \ \w++ \ in \ \w++ {_ARGUMENTS} : | lambda \ \w (?:,\ \w)*+ : \ .++
  | from \ [a-z_][\w.]*+ \ import \ [\w*]++ | import \ (?:os|sys|re|json|[a-z]++\ as\ [a-z]{{2,3}})
  | (?:(?:public|private|static)\ )*+ (?:new(?=\ [A-Z]\w*+\((?!e?s\)))|void|int)
        \ \w++ {_ARGUMENTS} ;?
  | (?: =[A-Z]++ | \$ | url | (?:translate|rotate|scale|matrix)(?=\([\d.\-]) )
        {_ARGUMENTS} (?:\.\w++{_ARGUMENTS})*+ ;?
  | [a-z_][\w.]*+ (?: \+\+ | \ [+\-*]=\ \w++ | \ =\ (?:"[^"]*+"|'[^']*+') ) ;?
  | export \ [A-Z_]++ = \S++ | echo \ \$\w++ | make \ (?:install|clean) | -X[a-z]{{2}}\d++[kmgKMG]
  | [a-z][\w\-]*+ = [^\s,;=]++ (?: [,;]\  [a-z][\w\-]*+ = (?:{_ARGUMENTS}|[^\s,;=]++) )++ ;?
  | \[ "[^"]*+" (?:,\ ?"[^"]*+")++ \] | (?:List|Map|Set|Array) < [A-Z][\w,\ ]*+ >
  | (?:bold|italic|normal) (?:\|(?:bold|italic|underline))++
  | [a-z]++ : (?:hover|focus|(?:first|last)-child)
  | [a-z\-]++ \ [\d.]++m?s \ (?:ease[a-z\-]*+|linear)
  | {_CSS} | {_COMMAND}
"""

_SHAPES = {
    BOOLEAN: "true | false | null",
    DATE_PATTERN: _DATE,
    "number pattern": _NUMBER,
    "colour": _COLOUR,
    "keyboard shortcut": _SHORTCUT,
    "media type": _MEDIA_TYPE,
    "address": _ADDRESS,
    "path": _PATH,
    "SVG path": _SVG_PATH,
    "SQL": _SQL,
    "code": _CODE,
    "regular expression": _REGEX,
}
_REASONS = list(_SHAPES)
_SHAPE = re.compile(
    "|".join(f"(?P<shape{at}>{each})" for at, each in enumerate(_SHAPES.values())),
    re.VERBOSE | re.DOTALL,
)


def reason_by_shape(value: str) -> str:
    match = _SHAPE.fullmatch(value)
    return _REASONS[int(match.lastgroup.removeprefix("shape"))] if match and match.lastgroup else ""
