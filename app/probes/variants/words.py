"""Lists the only words that a surface change may touch. Any other might be a drug's name."""

from app.text import vocabulary


def _table(text: str) -> dict[str, list[str]]:
    entries = (entry.split() for entry in text.split(";"))
    return {word: others for word, *others in entries}


# Listed, not made by rule, so that none is another word: `from` never becomes `form`.
MISSPELLINGS = _table("""
    about abotu abuot; above abvoe aboev; according accoridng acording; admission admision
    admisison; and adn; answer anwser asnwer answr; apply aplpy aply; assess asess asssess;
    based bsaed basde; being bieng beign; below bleow belwo; choose chooes chosoe; classify
    clasify classfiy; clinical clincial clinicl; condition conditon condtion; correct corect
    corrcet; currently curently currenlty; decide decdie deicde; describe descibe desrcibe;
    determine detemine determien; diagnosis diagnsois diagnoiss; discharge dischrage dischage;
    does deos; during durring duirng; each eahc; evidence evidnece evdience; every evrey evrry;
    extract extarct extrcat; following folowing follwoing; from frmo; give gvie; given
    givne gievn; have ahve hvae; history histroy hisotry; hospital hosptial hospitl; identify
    identfiy idenitfy; indicate indicaet indciate; information informaton infromation; just jsut
    jstu; letter lettr lettter; list lsit; medical medcial medicla; medication medicaton
    medicaiton; medications medicatons medicaitons; mentioned mentoined mentiond; note ntoe noet;
    only onyl olny; option optoin opiton; patient pateint patinet paitent; patients pateints
    patinets; please plaese pleaes; question questoin qeustion; read raed; record recrod reocrd;
    reply repyl rpely; report reprot reoprt; respond repsond respnod; response repsonse reponse;
    sentence sentance sentnece; should shoudl shuold; statement statment statemnet; summary
    sumary summray; taking takign tkaing; text txet; that taht thta; the teh hte; their thier;
    there tehre; this tihs thsi; using usign uisng; what waht whta; whether whehter whteher;
    which whcih wihch; will wlil; with wiht wtih; word wrod; would woudl wuold; write wrtie
    wirte; you yuo; your yuor
""")

# No dose, unit, route or frequency, and none that is easily misread, as `d/c`, `tx` and `MS` are.
SHORTHAND = {
    "antibiotics": "abx",
    "appointment": "appt",
    "approximately": "approx",
    "atrial fibrillation": "AFib",
    "blood pressure": "BP",
    "chest x-ray": "CXR",
    "chronic kidney disease": "CKD",
    "chronic obstructive pulmonary disease": "COPD",
    "coronary artery disease": "CAD",
    "diagnosis": "dx",
    "electrocardiogram": "ECG",
    "examination": "exam",
    "follow-up": "f/u",
    "fracture": "fx",
    "history": "hx",
    "hypertension": "HTN",
    "information": "info",
    "intensive care unit": "ICU",
    "laboratory": "lab",
    "medications": "meds",
    "past medical history": "PMH",
    "patient": "pt",
    "patients": "pts",
    "please": "pls",
    "urinary tract infection": "UTI",
    "vital signs": "vitals",
    "with": "w/",
}

# Other short words may be units or symbols, as `mg` and `Mg` are.
SHORT_WORDS = vocabulary("""
    an and any are be by can did do for had has her his how if in is it its may not of on one or
    say she the to use was why yes you
""")
# In capitals, these are misspelt units, or the names of conditions and tests.
KEEP_CASE = vocabulary("""
    aids chip fast mers mets mmol mody mosm nash nmol pandas pmol pots sars sids stat tips torch
    umol
""")

REQUEST_VERBS = vocabulary("""
    answer assess check choose classify decide determine extract find give identify indicate
    label list name output pick predict provide read reply respond return review say select
    state tell write
""")
_FILLERS = vocabulary("""
    about above according after alone also among based been before being below case clinical
    could currently does each either else every exactly following from given have having here
    individual into just less more must note nothing only otherwise over patient patients please
    question record response should since single take taken takes taking text than that their
    them then there these they this those under used uses using via were what when where whether
    which will with word words would your
""")
GENERAL_WORDS = REQUEST_VERBS | SHORT_WORDS | _FILLERS
"""Words that carry no subject matter, which a paraphrase may drop or replace."""
