"""Patterns for the notations that people type into prose: formulas, commands and chat markup.

They are parts of the pattern in `protected`, and are linear in the same way.
"""

# Code that a server replaces before anyone reads the text: ERB, JSP, PHP, Razor and Blade.
_SERVER_CODE = r"""
    <%(?:[=\-\#@:]|\s) (?:[^<%]|<(?!%)|%(?!>)){0,2000}+ %>
  | <\?(?:php\b|=) (?:[^<?]|<(?!\?)|\?(?!>)){0,2000}+ \?>
  | (?<!\w) @(?:(?:else\ ?)?if|for(?:each|else)?|while|switch|unless|isset|can|using)\ ?
        \( (?:[^()]|\([^()]{0,200}+\)){1,500}+ \)
  | (?<!\w) @[A-Za-z][\w.]{1,80}+ \( (?=["'$]) (?:[^()]|\([^()]{0,200}+\)){1,500}+ \)
"""
# Between single dollar signs, only a sign of mathematics or a lone letter tells it from prices.
# Swift's \(name) has the shape of a formula too.
_FORMULA = r"""
    \\\( (?:[^\\]|\\[^()]){1,500}+ \\\) | \\\( (?:[^()\\]|\([^()]{0,200}+\)){1,200}+ \)
  | \\\[ (?:[^\\]|\\[^\[\]]){1,2000}+ \\\]
  | \$\$ (?=[^$]{0,200}?[\\^_=]) [^$]{1,2000}+ \$\$
  | (?<![\w$%]) \$ (?![\s{%]|\d[\d.,]*+\s\p{L}{2})
        (?= [A-Za-z]\$ | [^$]{0,200}?[\\^_=] | \D[^$]{0,200}?[<>+] )
        [^$]{1,500}+ (?<![\s\\(/:]) \$ (?![\w{(%])
"""
_TEX_ARGUMENT = r"\{(?:[^{}]|\{[^{}]{0,200}+\}){0,200}+\}|\[[^\[\]]{0,80}+\](?=\{)"
# After \n, \r, \t and the \h of subtitles, letters are usually the next word.
_TEX_COMMAND = rf"""
    \\ (?: [a-gi-mo-qsu-z][a-z]++ (?![A-Z\d]) | [A-MO-Z][a-z]{{2,}}+
         | [a-z]{{3,}}+(?=\*?\{{[^\d{{])
         | (?:hbar|hline|nabla|neq|newpage|noindent|rho|rightarrow|tau|theta|times)\b )
    (?:\*?+(?:{_TEX_ARGUMENT}){{1,9}}+)?
"""
# The line break and the hard space of subtitles, and a manual page's change of font.
_ESCAPE = r"\\(?:[Nh](?!\[\d)|f[BIRP])"
_OPTION = r"""
    (?<![\w\-]) --[a-z][a-z\d]++ (?:[\-_][a-z\d]++)*+ (?![^\-]{0,80}+(?<=\w)--)
    (?: = (?:"[^"]{0,200}+" | (?:[.,:]?+[^\s.,:;()\[\]]++)++) )?
"""
# After a key that opens the text, a capital starts words to translate, as in a file of settings.
_SETTING = r"""
    (?<![\w.\-]) [A-Za-z_][\w.\-]{1,80}+ =
    (?: "[^"\s]{0,200}+" | (?=[a-z\d/~]|[A-Z]{2}) (?:[.,:]?+[A-Za-z\d/~_\-]++)++ (?!\w) )
  | \A [a-z][\w.\-]{1,80}+ = (?=\p{Lu})
"""
_SHORTCODE = r"""
    \[[a-z][\w\-]{1,40}+
    (?:\ [\w\-]{1,40}+=(?:"[^"\[\]]{0,500}+"|'[^'\[\]]{0,500}+'|[^\s\[\]]++))++ \ ?/?\]
"""
# Discord's and Slack's mentions, times and emoji, and games' tags with a value.
_ANGLE_CODE = (
    r"<(?:[@\#!][!&]?+\w{1,40}+|:\w{1,40}+:\d{1,30}+|[a-z\-]{1,20}+[=:](?!//)[^\s<>]{1,200}+)>"
)
# A type with its parameters, as in List<String>, dict[str, int] and String[]. They must look like
# types, since a lone tag or a key's name may touch a word too.
_PRIMITIVE = r"""(?: [iuf](?:8|16|32|64|128|size) | u?int(?:\d\d?_t)? | bool(?:ean)? | str(?:ing)?
    | char | bytes? | long | float | double | number | void | any | object | unknown | \? )(?!\w)"""
_GENERIC_TYPE = rf"""
    (?<![\w.:]) (?:[a-z]\w{{0,40}}+(?:\.|::)){{0,6}}+
    (?: (?: [A-Z]\w{{0,60}}+ < (?=[A-Z](?:[a-z]|[,>]|[A-Z][a-z]))
          | [A-Za-z]\w{{0,60}}+ < (?=&?{_PRIMITIVE}|[TK][,>]|std::) )
        (?: [\w,.:?&*|\ \[\]] | <(?:[\w,.:?\ \[\]]|<[\w,\ ]{{1,80}}+>){{1,80}}+> ){{1,120}}+ >
      | [A-Za-z]\w{{1,60}}+ \[ (?={_PRIMITIVE}) (?:[\w,.|\ ]|\[[\w,.|\ ]{{1,80}}+\]){{1,120}}+ \]
      | [A-Za-z]\w{{1,60}}+ (?=\[\]) )
    (?:\[\]){{0,4}}+ (?!\w)
"""
# A UUID, a commit, an issue, a qualified name, a hidden file, a media type, and a product or power.
_IDENTIFIER = r"""
    (?<![\w\-]) (?: [0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}
        | (?=[a-f]{0,40}+\d++[a-f]++\d|\d{0,40}+[a-f]++\d++[a-f]) [0-9a-f]{7,128}+
        | [\w.\-]{1,40}+/[\w.\-]{1,100}+\#\d++ | (?<!&)\#\d{2,}+
        | [a-z_]\w{0,80}+ (?:(?:::|->)[a-z_]\w*+)++ (?:\(\))?
        | (?<!\S)\.[a-z]{3,}+(?:[.\-][a-z]++)*+
        | (?:application|multipart)/(?:json|xml|pdf|zip|\w++(?:[.+\-]\w++)++)
        | text/(?:html|plain|css|csv|xml)
        | \d{1,4}+(?:[*^]\d{1,4}+)++ ) (?!\w)
"""
# The variables of Velocity, Drupal, Ruby, Java, Qt, DataTables and mail merges, and a wiki's page.
_VARIABLE = r"""
    (?<![A-Z]) \$[a-z_]\w{0,80}+ (?:(?:\.|->)[a-z_]\w*+)++
  | (?<![\w%]) %(?![sdh]|l[ldufsxi]|z[ud])[a-z][a-z_]{3,80}+ (?![%\w])
  | %<\w{1,80}+>[\d.]*+[a-z] | %(?:\d\$)?(?:t[A-Za-z]|,\d*+(?:\.\d)?[df])(?![a-z]) | %L[\dn]
  | (?<!\w) (?: _[A-Z]{2,40}+_ | (?P<signs>\#{2,3}+|@@|\|)[A-Za-z_]\w{0,80}+(?P=signs) ) (?!\w)
  | \(\([a-z_]\w{0,80}+\)\) | \[[a-z][a-z\-]{1,40}+(?::[a-z][\w\-]{0,80}+)++\]
  | \[\[[^\[\]|\s]{1,80}+(?:\ [^\[\]|\s]{1,80}+){0,2}+\]\]
"""
# A blank to fill in on a form, and the dots that lead to a page number.
_BLANK = r"(?<!\w)_{3,}+(?:[/.:\-]_{2,}+)*+(?!\w)|\.{5,}+|(?<!\.\ )(?:\.\ ){5,}+\.?"
NOTATION = rf"""
    {_SERVER_CODE} | {_FORMULA} | {_TEX_COMMAND} | {_ESCAPE} | {_OPTION} | {_SETTING} | {_SHORTCODE}
  | {_ANGLE_CODE} | {_GENERIC_TYPE} | {_IDENTIFIER} | {_VARIABLE} | {_BLANK}
"""
EMOTICON = r"""
    (?<!\S) (?: [:;]['\-]?+(?:\)++|\(++|[DP]) | </?3(?!\s\w) | \^_?\^ | -_- | ¯\\_\(ツ\)_/¯ )
    (?![^\s.,!?]|[.,]\d)
"""
# The number of a page or a note that touches the next word, which a model would then leave alone.
NUMBER_MARK = r"(?<!\w)\[(?:[Pp](?:g|age)?\.?\ ?)?\d{1,4}+\](?=\p{Latin}{2})"
# The marks that keep a value from changing the direction of the text around it.
ISOLATED_VALUE = r"[\u2066-\u2068][{%$@+\d][^\u2066-\u2069]{0,80}+\u2069"
# Signs that frame a text, as in "< Back" and "=== Notes ===", and that models drop or miscount.
_FRAME = r"(?:[=*~^|<>+!?_]|\#\#|--)[=*~^|<>+!?_\#\-]{0,200}+"
FRAME = rf"""
    \A (?![!?]\ ) (?:{_FRAME}|-(?=\ -)) (?:\ (?:{_FRAME}|-)){{0,40}}+ (?=\ \S)
  | (?<=\S\ ) (?![!?]) (?:{_FRAME}|-(?=\ -)) (?:\ (?:{_FRAME}|-)){{0,40}}+ \Z
"""
