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
# These are words too, unless they are in capitals.
IN_CAPITALS = _set("""
    ASS BIOS CAPTCHA DOS IDE LAN MAC MIME NAT OPUS POP RAID RAM ROM SIM SIP SOAP SOCKS TAR WAN ZIP
""")
# Abbreviations of words, which other languages abbreviate in their own way.
ABBREVIATED_WORDS = _set("""
    ADDR ASC ATM ATTR AVG BBQ BCC BTW CFG CHAR CONT CURR DESC DEST DFLT DIFF DISP DLG DR ELEV EXEC
    FAQ FWD FYI HR HRS INIT MISC MR MRS MSG OPT PARAM PCS PM PREF PREFS PREV PROP PTS PWD QTY RSVP
    SEL TBD THU THUR THURS TUE TUES TV VS WED
""")
# With those of other common languages, since a file's language is often not known yet.
SHORT_WORDS = _set("""
    AB AD AM AN AS AT BE BY DA DE DO DU EN ET FR GO HE HI ID IF IN IS IT JA ME MO MY NE NO OF OH OK
    ON OR OU SA SI SO SU TH TO TU UP US WE YO ZU
""")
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
UNITS_ON_NUMBERS = UNITS | {"dip", "em", "rem"}  # alone, these three are words

GENERIC_FONTS = _set("sans-serif serif monospace system-ui ui-monospace -apple-system")
_FONTS = """
    arial, arial black, calibri, cambria, cantarell, comic sans, comic sans ms, consolas,
    courier new, dejavu sans, dejavu sans mono, dejavu serif, droid sans, droid sans mono,
    droid serif, fira code, fira mono, fira sans, garamond, helvetica, helvetica neue, inconsolata,
    jetbrains mono, lato, liberation mono, liberation sans, liberation serif, lucida console,
    lucida grande, menlo, merriweather, microsoft sans serif, ms gothic, ms sans serif,
    ms shell dlg, ms shell dlg 2, noto sans, noto serif, nunito, open sans, palatino, poppins,
    pt sans, pt serif, raleway, roboto, roboto condensed, roboto mono, roboto slab, segoe ui,
    sf mono, sf pro, sf pro display, sf pro text, source code pro, source sans pro, tahoma,
    times new roman, trebuchet ms, ubuntu mono, verdana, wingdings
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
