"""The names that a value's spelling alone does not tell from words."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Formats, protocols and the like, in any case. None of them is also an ordinary English word.
TECHNICAL = _set("""
    aac acl aes aiff ajax alac amqp ansi api apk apng argb ascii asin atsc avc avi avif base32
    base64 bcrypt bmp bz2 bzip2 caldav carddav cidr cli cmyk cors cpu crlf csrf css csv cuda dbus
    deb dhcp dkim dll dlna dmarc dns docx doi dpi dts dvb dvd eap ecdsa eof eol epub exe exif ffmpeg
    flac flv ftp ftps gif gpg gps gpu gpx gui guid gzip hdmi hdr heic heif hevc hmac hsl hsla hsv
    html http https ical icmp ico ieee imap imaps imei ini ios ip ipsec ipv4 ipv6 irc isbn iso issn
    jpeg jpg js json jsx jwt kml kvm ldap ldaps libvirt lte ltr lzma macos matroska md5 mfa midi
    mjpeg mkv mov mpeg mpv mqtt mtu mysql nas nfc nfs nginx ntlm ntp nvme oauth oauth2 ocr odp ods
    odt oem ogg oidc opml ota otp pdf pem pgp php png pop3 posix postgresql pptx qemu rar rdf redis
    rgb rgba rsa rss rtf rtl rtmp rtsp saml sasl sata scsi sdk sftp sha smb smil smtp smtps snmp
    socks4 socks5 sql sqlite ssh ssid ssl sso starttls svg systemd tcp tftp tga tiff tls toml totp
    tsv txt uac udp uefi uid unicode unix upnp uri url usb utc utf uuid virtio vlan vnc vorbis vpc
    vpn vtt wasm wav webdav webm webp wep wlan wma wmv wpa wsl xhtml xls xlsx xml xmp xmpp xpath
    xslt xss yaml yml yuv zlib zstd
""")
# Platforms and services are named so often that they are in the lists of words.
PLATFORMS = _set("""
    android bitcoin bluetooth chromecast debian dropbox facebook firefox github gitlab gmail google
    instagram ipad iphone javascript kerberos linkedin linux mozilla nextcloud paypal reddit spotify
    tiktok ubuntu whatsapp wikipedia youtube
""")
# These are words too, unless they are in capitals.
IN_CAPITALS = _set("""
    ASS BIOS CAPTCHA DOS IDE LAN MAC MIME NAT OPUS POP RAID RAM ROM SIM SIP SOAP SOCKS TAR WAN ZIP
""")
# Abbreviations of words, which other languages abbreviate in their own way.
ABBREVIATED_WORDS = _set("""
    ADDR ADJ ADV AKA ALT AMT APR APT ASC ASST ATM ATTR AUG AVE AVG BAL BBQ BCC BLDG BLVD BTW CAL CFG
    CHAR CMD CNT COL CONT CURR DEC DEL DEPT DESC DEST DEV DFLT DIFF DIR DISP DLG DOB DOC DOZ DR EA
    ED EDS EG ELEV ERR ESC EST ETA ETC EXEC EXT FAQ FAV FEB FRI FT FWD FYI GAL GEN GOVT HR HRS HWY
    IDS IE IMG INC INIT INS JAN JUL JUN LAT LBS LEN LNG LOC LON LTD LVL MAR MAX MED MEM MGMT MI MIC
    MIN MINS MISC MON MOS MPH MR MRS MSG MSGS MTH MTHS ND NOV NR NUM OCT OP OPS OPT OZ PARAM PCS PCT
    PG PGS PIC PKG PM POS PP PREF PREFS PREV PROP PTS PWD PWR QT QTY RD REC REF REP REQ RES REV RSVP
    SEC SEL SEP SIG SQ SQFT SRC ST STD SYS TBA TBD TBSP TEL THU THUR THURS TMP TOT TSP TUE TUES TV
    TXNS USA USR VAL VAR VER VOL VS WED WK WKS WT YD YDS YR YRS
""")
# With those of other common languages, since a file's language is often not known yet.
WORDS_OF_TWO_LETTERS = _set("""
    AB AD AM AN AS AT BE BY DA DE DO DU EN ET FR GO HE HI ID IF IN IS IT JA ME MO MY NE NO OF OH OK
    ON OR OU SA SI SO SU TH TO TU UP US WE YO ZU
""")
# English has few words of three letters or of no vowel, and so any others are abbreviations.
_SHORT_ENGLISH_WORDS = _set("""
    ACE ACT ADD ADO ADS AFT AGE AGO AH AHA AID AIL AIM AIR ALE ALL AMP AND ANT ANY APE APP APT ARC
    ARE ARK ARM ART ASH ASK ATE AWE AWL AX AXE AYE BAD BAG BAH BAN BAR BAT BAY BED BEE BEG BET BIB
    BID BIG BIN BIT BOA BOB BOG BOO BOT BOW BOX BOY BRA BRR BUD BUG BUM BUN BUR BUS BUT BUY BYE CAB
    CAM CAN CAP CAR CAT COB COD COG CON COO COP COT COW COY CRY CUB CUE CUP CUT DAB DAD DAM DAY DEN
    DEW DID DIE DIG DIM DIN DIP DOE DOG DON DOT DRY DUB DUD DUE DUG DUH DUO DYE EAR EAT EBB EEL EGG
    EGO EH ELF ELK ELM EMU END EON ERA EVE EWE EX EYE FAD FAN FAR FAT FAX FED FEE FEN FEW FIB FIG
    FIN FIR FIT FIX FLU FLY FOB FOE FOG FOR FOX FRY FUN FUR GAB GAG GAP GAS GAY GEE GEL GEM GET GIG
    GIN GNU GOD GOO GOT GUM GUN GUT GUY GYM HA HAD HAG HAM HAS HAT HAY HEM HEN HER HEX HEY HID HIM
    HIP HIS HIT HMM HMMM HOE HOG HOP HOT HOW HUB HUE HUG HUH HUM HUT ICE ICY ILK ILL IMP INK INN ION
    IRE IRK ITS IVY JAB JAM JAR JAW JAY JET JIG JOB JOG JOT JOY JUG JUT KEG KEY KID KIN KIT LAB LAD
    LAG LAP LAW LAX LAY LED LEG LET LID LIE LIP LIT LOB LOG LOO LOP LOT LOW LUG LYE MA MAD MAN MAP
    MAT MAW MAY MEH MEN MET MID MIX MOB MOD MOM MOO MOP MOW MUD MUG MUM NAB NAG NAH NAP NAY NET NEW
    NIB NIL NIP NIT NOD NOR NOT NOW NTH NUB NUN NUT OAF OAK OAR OAT ODD ODE OFF OFT OHM OIL OLD ONE
    OPT ORB ORC ORE OUR OUT OW OWE OWL OWN OX PA PAD PAL PAN PAR PAT PAW PAY PEA PEE PEG PEN PEP PER
    PET PEW PI PIE PIG PIN PIP PIT PLY POD POP POT POX PRO PRY PSST PUB PUG PUN PUP PUS PUT RAG RAM
    RAN RAP RAT RAW RAY RED RIB RID RIG RIM RIP ROB ROD ROE ROT ROW RUB RUE RUG RUM RUN RUT RYE SAC
    SAD SAG SAP SAT SAW SAX SAY SEA SEE SET SEW SEX SHE SHH SHY SIN SIP SIR SIT SIX SKI SKY SLY SOB
    SOD SON SOW SOY SPA SPY STY SUB SUE SUM SUN TAB TAD TAG TAN TAP TAR TAX TEA TEE TEN THE THO THY
    TIC TIE TIN TIP TOE TON TOO TOP TOT TOW TOY TRY TUB TUG TUX TWO UGH UH UM UPS URN USE VAN VAT
    VET VEX VIA VIE VOW WAD WAG WAR WAS WAX WAY WEB WEE WET WHO WHY WIG WIN WIT WOE WOK WON WOO WOW
    WRY YAK YAM YAP YAW YAY YEA YEN YEP YES YET YEW YOU YUM YUP ZAP ZEN ZIP ZIT ZOO
""")
SHORT_WORDS = WORDS_OF_TWO_LETTERS | _SHORT_ENGLISH_WORDS
# A list of languages gives each in its own words, so that its speakers can find it.
_OWN_NAMES = """
    azərbaycanca, bahasa indonesia, bahasa melayu, bosanski, català, cymraeg, čeština,
    dansk, deutsch, eesti, español, euskara, français, gaeilge, galego, hrvatski, íslenska,
    italiano, kiswahili, latviešu, lietuvių, magyar, nederlands, norsk, norsk bokmål,
    norsk nynorsk, polski, português, română, shqip, slovenčina, slovenščina, srpski, suomi,
    svenska, tiếng việt, türkçe, ελληνικά, беларуская, български, қазақша, македонски,
    монгол, русский, српски, українська, հայերեն, ქართული, עברית, العربية, اردو, فارسی,
    हिन्दी, हिंदी, मराठी, नेपाली, বাংলা, ਪੰਜਾਬੀ, ગુજરાતી, தமிழ், తెలుగు, ಕನ್ನಡ, മലയാളം,
    සිංහල, ไทย, ภาษาไทย, አማርኛ, 中文, 简体中文, 繁體中文, 正體中文, 日本語, 한국어
"""
OWN_NAMES = frozenset(map(str.strip, _OWN_NAMES.split(",")))
UNITS = _set("""
    px dp sp pt vh vw dpi ppi ms ns µs fps dB Hz kHz KHz MHz GHz bps kbps Kbps Mbps Gbps
    kbit Mbit kB KB MB GB TB PB KiB MiB GiB TiB PiB mm cm km kg mAh rpm x °C °F
""")
UNITS_ON_NUMBERS = UNITS | {"dip", "em", "rem", "k"}  # alone, these are words or a letter

GENERIC_FONTS = _set("sans-serif serif monospace system-ui ui-monospace -apple-system")
_FONTS = """
    arial, arial black, avenir, avenir next, calibri, cambria, cantarell, cascadia code,
    cascadia mono, comic sans, comic sans ms, consolas, courier new, dejavu sans, dejavu sans mono,
    dejavu serif, droid sans, droid sans mono, droid serif, fira code, fira mono, fira sans,
    garamond, helvetica, helvetica neue, inconsolata, jetbrains mono, lato, liberation mono,
    liberation sans, liberation serif, lucida console, lucida grande, malgun gothic, meiryo, menlo,
    merriweather, microsoft sans serif, microsoft yahei, ms gothic, ms sans serif, ms shell dlg,
    ms shell dlg 2, noto sans, noto serif, nunito, open sans, palatino, playfair display, poppins,
    pt sans, pt serif, raleway, roboto, roboto condensed, roboto mono, roboto slab, segoe ui,
    sf mono, sf pro, sf pro display, sf pro text, simsun, source code pro, source sans pro, tahoma,
    times new roman, trebuchet ms, ubuntu mono, verdana, wingdings, yu gothic
"""
FONTS = frozenset(map(str.strip, _FONTS.split(",")))
FONT_STYLES = _set("""
    black bold book condensed demibold extrabold extralight heavy italic light medium oblique
    regular semibold thin
""")
COLOURS = _set("""
    aqua beige black blue brown crimson cyan fuchsia gold gray green grey indigo lime magenta maroon
    navy olive orange pink purple red silver teal transparent violet white yellow
""")
KEY_NAMES = _set("""
    alt backspace cmd command control ctrl del delete down end enter esc escape home ins insert left
    meta minus option pagedown pageup pgdn pgup plus return right shift space tab up
""")
