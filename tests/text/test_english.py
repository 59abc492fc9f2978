import pytest

from voiceloop.text.normalize import normalize_text

CASE_TABLES = {
    "numbers": """
        0 | zero
        1,234,567 | one million two hundred thirty four thousand five hundred sixty seven
        3.14 | three point one four
        .5 | point five
        -7 | minus seven
        007 | zero zero seven
        1234 people | one thousand two hundred thirty four people
        1234567890123 | one two three four five six seven eight nine zero one two three
        the 21st and 102nd | the twenty first and one hundred second
        1,2,3 | one, two, three
        6.02e23 | six point zero two times ten to the power of twenty three
        v1.2.3 | V one point two point three
        room 237 | room two thirty seven
        1600 Pennsylvania Ave. is | sixteen hundred pennsylvania avenue is
        Austin, TX 78701 | austin, texas seven eight seven oh one
        #1 | number one
        2 + 2 = 4 | two plus two equals four
        5 - 3 = 2 | five minus three equals two
        a 10x gain | a ten times gain
        COVID-19 | covid nineteen
        MP3 | M P three
        open 24/7 | open twenty four seven
    """,
    "signs and powers": """
        It moved by $-20. | it moved by minus twenty dollars.
        -₹5 | minus five rupees
        [1,-2] | one, minus two,
        low:-5 | low: minus five
        -½ | minus one half
        About 10⁶ cells. | about ten to the sixth cells.
        3×10⁻⁸ | three times ten to the minus eighth
        10² | ten squared
        2^-3 | two to the power of minus three
        in 1990¹ he | in nineteen ninety, one, he
        H₂O | H two O
        10₂ | ten two
    """,
    "groups of digits": """
        It has 1 000 000 rows. | it has one million rows.
        12 500 people | twelve thousand five hundred people
        $2 000 | two thousand dollars
        1'000'000 | one million
        1,00,000 | one hundred thousand
        100 200 300 | one hundred two hundred three hundred
        May 12 500 men | may twelfth five hundred men
        5m people | five million people
        I said no. 5 people left. | I said no. five people left.
        He is no. 5 now | he is number five now
    """,
    "arithmetic": """
        5-3=2 | five minus three equals two
        1- 2 = 5 | one minus two equals five
        2=5-3 | two equals five minus three
        10/2=5 | ten divided by two equals five
        2 x 3 = 6 | two times three equals six
        5*-3 | five times minus three
        2x-1=5 | two X minus one equals five
        5+3-2 | five plus three minus two
        1/2+1/4=3/4 | one half plus one quarter equals three quarters
        What is 7-2? | what is seven minus two?
        what is 3-4 days | what is three to four days
        n = 10-20 | N equals ten to twenty
        won 3-2 | won three to two
    """,
    "durations": """
        Done in 1h 30m. | done in one hour thirty minutes.
        2m5s | two minutes five seconds
        3d 4h | three days four hours
        5m ago | five minutes ago
        wait 30s | wait thirty seconds
        a 5m wall | a five meter wall
        Your timer has 1:05:30 left. | your timer has one hour five minutes thirty seconds left.
        36:00:10 | thirty six hours ten seconds
        took 45:10 | took forty five minutes ten seconds
        25:30 | twenty five thirty
        60:40 | sixty to forty
    """,
    "versions": """
        Version 2024.12.1 is out. | version twenty twenty four point twelve point one is out.
        v2024.12.10 | V twenty twenty four point twelve point ten
        Python 3.10 | python three point ten
        2024.12.01 | december first, twenty twenty four
    """,
    "days and months": """
        Due 12/25. | due december twenty fifth.
        by 3/15 | by march fifteenth
        up by 1/2 | up by one half
        on 3/4 of them | on three quarters of them
        rated 9/10 | rated nine out of ten
        1/2007 | january two thousand seven
        due on march 3 | due on march third
        8 oct 1999 | the eighth of october nineteen ninety nine
        5 may go | five may go
        we march 5 miles | we march five miles
        Feb-09-2011 | february ninth, twenty eleven
        Open Mon-Fri. | open monday to friday.
        Jan–Mar | january to march
        Sat/Sun | saturday and sunday
        Mon, Jan 5 | monday, january fifth
        the Sun 5 times | the sun five times
        1970s-90s | nineteen seventies to nineties
        2026-03-04T18:05:00+00:00 | march fourth, twenty twenty six at eighteen oh five
        1999-03-04T08:10+02:00 | march fourth, nineteen ninety nine at eight ten, U T C plus two
        1999-03-04 9:15-9:45 | march fourth, nineteen ninety nine at nine fifteen to nine forty five
    """,
    "units": """
        1013 hPa | one thousand thirteen hectopascals
        12 µg/m³ | twelve micrograms per cubic meter
        9.8 m/s² | nine point eight meters per second squared
        30 inHg | thirty inches of mercury
        7KG | seven kilograms
        2 million km | two million kilometers
        A 12" pizza. | a twelve inch pizza.
        8" x 10" | eight inches by ten inches
        a 6' wall | a six foot wall
        "I am 12" is odd | I am twelve is odd
        a `7` key | a seven key
        It draws 2 A. | it draws two amps.
        Seat 2A has current | seat two A has current
        Bake at 350F | bake at three hundred fifty degrees fahrenheit
        Wind NW 5 m/s. | wind northwest five meters per second.
        40°N | forty degrees north
        iPhone SE | I phone S E
        5k users | five thousand users
        A 720p film. | a seven twenty P film.
        1920x1080 | nineteen twenty by ten eighty
    """,
    "locations and codes": """
        Go to 12 Oak Ave and stop. | go to twelve oak avenue and stop.
        12 N Main Rd, Apt 4. | twelve north main road, apartment four.
        Take Hwy 9 to Laurel Ct. | take highway nine to laurel court.
        100 Main St NW | one hundred main street northwest
        In 1990 Mount St. Helens | in nineteen ninety mount saint helens
        Portland, OR 97201 | portland, oregon nine seven two oh one
        Ann Lee, MD | ann lee, M D
        The ZIP code is 90210. | the zip code is nine oh two one oh.
        Your code is 4821. | your code is four eight two one.
        The code is 3000 lines | the code is three thousand lines
        order #12345 | order number one two three four five
        the war ends in 1945 | the war ends in nineteen forty five
        Call 1300 555 012. | call one three hundred, five five five, zero one two.
        Call 1-800-FLOWERS. | call one, eight hundred, flowers.
        call 555 1234 | call five five five, one two three four
    """,
    "other text": """
        ink, etc. Paper is | ink, et cetera. paper is
        It&#x27;s Tom &amp; Ann. | it's tom and ann.
        5&nbsp;km | five kilometers
        The U.S.'s plan. | the U s's plan.
        Acme Inc.'s plan | acme incorporated's plan
        Delete the file(s). | delete the files.
        city(ies) | cities
        I code in C# and .NET. | I code in C sharp and dot net.
        ASP.NET | A S P dot net
        /usr/bin | slash usr slash bin
        rock 'n' roll | rock and roll
        the letter 'n' is | the letter N is
        2**3 | two to the power of three
    """,
    "years": """
        in 1984. | in nineteen eighty four.
        1905 | nineteen oh five
        1900 | nineteen hundred
        2000 | two thousand
        2007 | two thousand seven
        2021 | twenty twenty one
        in 1066 | in ten sixty six
        323 BC | three twenty three B C
        the 1960s | the nineteen sixties
        the ’80s | the eighties
        the 2000s | the two thousands
        her 30s | her thirties
        class of '05 | class of oh five
        1914–1918 | nineteen fourteen to nineteen eighteen
        1939-45 | nineteen thirty nine to forty five
    """,
    "dates": """
        March 3, 2021 | march third, twenty twenty one
        Sept. 21st | september twenty first
        4 July 1776 | the fourth of july seventeen seventy six
        the 4th of July | the fourth of july
        May 2020 | may twenty twenty
        June 5-7 | june fifth to seventh
        2021-03-04 | march fourth, twenty twenty one
        3/4/2021 | march fourth, twenty twenty one
        25/12/1999 | december twenty fifth, nineteen ninety nine
        Sat. Jan. 2 | saturday january second
        in March. 3 died | in march. three died
    """,
    "times": """
        3:05 | three oh five
        7:00 | seven o'clock
        14:00 | fourteen hundred
        12:30 p.m. on Monday | twelve thirty P M on monday
        at 5 p.m. Then | at five P M. then
        9am-5pm | nine A M to five P M
        9-11 AM | nine to eleven A M
        1:02:03 | one oh two and three seconds
    """,
    "prices": """
        $1 | one dollar
        $21.45. | twenty one dollars and forty five cents.
        $0.01 | one cent
        $5.00 | five dollars
        £2.50 | two pounds and fifty pence
        $1.5 million | one point five million dollars
        €3bn | three billion euros
        20 € | twenty euros
        $5-$10 | five to ten dollars
        a $5 bill | a five dollar bill
        $15/hr | fifteen dollars per hour
        -$3 | minus three dollars
        99¢ | ninety nine cents
    """,
    "measures": """
        12.5% | twelve point five percent
        10-20% | ten to twenty percent
        3/4 | three quarters
        2 1/2 | two and a half
        1½ | one and a half
        ⅔ | two thirds
        1/2 tsp salt | one half of a teaspoon salt
        1 kg | one kilogram
        5km. | five kilometers.
        60 km/h | sixty kilometers per hour
        70 mph | seventy miles per hour
        −5°C | minus five degrees celsius
        20 m² | twenty square meters
        6 ft. tall | six feet tall
        a 5-km run | a five kilometer run
        5'11" | five feet eleven inches
        1 in 10 | one in ten
        pp. 10–12 | pages ten to twelve
        16:9 | sixteen to nine
    """,
    "addresses": """
        (555) 123-4567 | five five five, one two three, four five six seven
        1-800-555-0199 | one, eight hundred, five five five, zero one nine nine
        +44 20 7946 0958 | plus four four, two zero, seven nine four six, zero nine five eight
        555-0199 | five five five, zero one nine nine
        500-1000 | five hundred to one thousand
        jo.lee@example.org, | jo dot lee at example dot org,
        https://www.example.com/a-b. | W W W dot example dot com slash A dash B.
        notes.txt | notes dot T X T
    """,
    "abbreviations": """
        Mr. and Mrs. Lee | mister and missus lee
        Dr. Lee of Elm Dr. left | doctor lee of elm drive left
        St. Paul on Main St. | saint paul on main street.
        fruit, e.g. figs, etc. | fruit, for example figs, et cetera.
        No. 5 | number five
        No. Never. | no. never.
        Lee vs. Kim | lee versus kim
        J. R. R. Tolkien | J R R tolkien
        J.K. Rowling | J K rowling
        the U.S. Army | the U S army
        So do I. Tom too. | so do I. tom too.
        a Ph.D. in art | a P H D in art
        AT&T | A T and T
        Mount St. Helens | mount saint helens
        Ask Jan. | ask jan.
    """,
    "capitals": """
        the FBI and NASA | the F B I and nasa
        UNESCO | unesco
        HTML | H T M L
        the US | the U S
        two CDs | two C d's
        the FBI's | the F B eyes
        DO NOT FEED THE CAT | do not feed the cat
        THIS IS A TEST | this is a test
        I said NO | I said no
        A dog got an A | a dog got an A
        vitamin A helps | vitamin A helps
        iPhone | I phone
        McDonald's | mcdonald's
        x-ray | X ray
        I'm | i'm
    """,
    "roman": """
        Henry VIII | henry the eighth
        Elizabeth II's reign | elizabeth the second's reign
        King Charles I lost | king charles the first lost
        tell Charles I left | tell charles I left
        World War II. | world war two.
        Chapter IV | chapter four
        the part I like | the part I like
        Malcolm X | malcolm X
        John D. Smith | john D smith
        an IV drip | an I V drip
    """,
    "operators": """
        If a != b then stop. | if A is not equal to B then stop.
        x >= 2 or x<=y | X is at least two or X is at most Y
        x!=-1 | X is not equal to minus one
        a == b && c !== d | A equals B and C is not equal to D
        x<5 | X is less than five
        age >=18 | age is at least eighteen
        === Title === | title
        salary + a bonus | salary plus a bonus
    """,
    "international prices": """
        12,50 € | twelve euros and fifty cents
        €1.234,56 | one thousand two hundred thirty four euros and fifty six cents
        1.234,56 € | one thousand two hundred thirty four euros and fifty six cents
        1 000,50 € | one thousand euros and fifty cents
        2.000.000 € | two million euros
        1,50-2,50 € | one euro and fifty cents to two euros and fifty cents
        €1,5 million | one point five million euros
        $1,234 | one thousand two hundred thirty four dollars
        R$15 | fifteen reais
        Rs. 1,50,000 | one hundred fifty thousand rupees
        ₹2.5 crore | two point five crore rupees
        HK$5 | five hong kong dollars
        1,5 kg | one point five kilograms
        2,5% | two point five percent
    """,
    "coordinates": """
        30° 31′ 39″ N. | thirty degrees thirty one minutes thirty nine seconds north.
        1°01'05.5"W | one degree one minute five point five seconds west
        51°30′N | fifty one degrees thirty minutes north
        12° 5' apart | twelve degrees five minutes apart
    """,
    "unlabelled roman": """
        IV. | four.
        II | two
        VIII. The Queen | eight. the queen
        see page xi and (iv) | see page eleven and, four,
        intravenous (IV) fluid | intravenous, I V, fluid
        Part iii | part three
        in MCMXCIV | in nineteen ninety four
        open it in vi now | open it in V I now
        President Xi spoke to Vi. | president xi spoke to vi.
        Liv and Di mix a CD | liv and di mix a C D
    """,
    "elisions": """
        Th' crew and th’apple | the crew and the apple
    """,
    "typography": """
        “It’s fine,” she said. | it's fine, she said.
        wait—no | wait, no
        wait -- no | wait, no
        well-known | well known
        one (or two) more | one, or two, more
        well... maybe… Yes | well, maybe. yes
        really?! | really?
        naïve café | naive café
        Dvořák’s Straße | dvorak's strasse
        ﬁne | fine
        _very_ *good* | very good
    """,
}
CASES = [
    pytest.param(*line.strip().split(" | "), id=f"{topic}-{index}")
    for topic, table in CASE_TABLES.items()
    for index, line in enumerate(table.strip().splitlines())
]


def get_spoken_text(text, language="en-us"):
    return " ".join(span.spoken for span in normalize_text(text, language) if span.spoken)


@pytest.mark.parametrize(("written", "spoken"), CASES)
def test_normalization(written, spoken):
    assert get_spoken_text(written) == spoken


def test_british_dates_are_day_first():
    assert get_spoken_text("3/4/2021", "en-gb") == "the third of april twenty twenty one"
