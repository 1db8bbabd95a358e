"""Spelling out the abbreviations of spreadsheets' headers, which a sentence encoder has seldom met."""

import re
from functools import lru_cache

from kvqa.text.words import spoken

# Only those with one usual meaning. "Min" may be minutes or a minimum, and stays as it is.
_GLOSSARY = """
    a/c=air conditioning; abv=alcohol strength; acct=account; acq=acquired; addr=address; alc=alcohol;
    alt=alternative; amt=amount; approx=approximate; asst=assistant; attn=attention; auth=authorised; avail=available;
    avg=average; bal=balance; batt=battery; bb bbe=best before; bldg=building; calib=calibration; cals kcal=calories;
    carbs=carbohydrate; cert=certificate; ch=channel; chg=change; chk=check; chkd=checked; clr=colour; cnt=count;
    conc=concentration; cond=condition; coo=country of origin; ctry=country; curr=currency; cust=customer;
    deliv dlv=delivery; dept=department; desc descr=description; dest=destination; df=dairy free; dia diam=diameter;
    dim dims=dimensions; disc=discount; dist=distance; dob d.o.b=date of birth; dt=date; dur=duration; ea=each;
    ean upc gtin=barcode; emp=employee; encl=enclosure; eol=end of life; eqpt equip=equipment; est=estimated;
    eta=expected arrival; exp=expiry; ext extn=phone extension; flr=floor; freq=frequency; gf=gluten free; grp=group;
    gvw=gross vehicle weight; hgt ht=height; hr=hour; hrs=hours; img=image; incl=includes; ingr ingreds=ingredients;
    insp=inspection; instr=instructions; iucn=conservation status; lang=language; len=length; lic=licence;
    loc locn=location; lvl=level; maint=maintenance; mat matl=material; max=maximum; mem=memory; mfd=manufactured;
    mfr mfg manuf=manufacturer; mgr=manager; mins=minutes; mob=mobile phone; moq=minimum order quantity;
    msrp rrp=retail price; mth mths mos=months; nbr nr num=number; odo=odometer mileage; oem=original manufacturer;
    org=organisation; orig=original; os=operating system; p/n mpn=part number; pat=electrical safety test;
    pax=passengers; pcs=pieces; pct=percent; tel=phone; pkg=package; po=purchase order; pos=position;
    ppe=protective equipment; prev=previous; prod=product; promo=promotion; pub=published; purch=purchase; pwr=power;
    qoh soh=quantity in stock; qty=quantity; rcvd recd=received; ref=reference; reg rego=registration; rem=remaining;
    repl=replacement; req reqd=required; rm=room; rx=prescription; s/n sn=serial number; sched=scheduled;
    sci=scientific; sku=product code; sqft=square feet; std=standard; stk=stock; stn=station; sup supp=supplier;
    svc srvc=service; swl=safe working load; sz=size; tech=technician; temp=temperature; tot=total;
    uom=unit of measure; vacc vax=vaccinated; val=value; veh=vehicle; ver=version; vin=vehicle identification number;
    vol=volume; w/o=without; warr wty=warranty; wfh=work from home; wgt wt=weight; whse=warehouse; wk=week;
    wkly=weekly; wks=weeks; yob=year of birth; yr=year; yrs=years
"""
_WORD = re.compile(r"[^\W\d_](?:/[^\W\d_]\b|\.o\.b|[^\W\d_]*)")
_ENTRIES = (entry.strip().split("=") for entry in _GLOSSARY.split(";"))
_MEANINGS = {short: meaning for shorts, meaning in _ENTRIES for short in shorts.split()}


@lru_cache(10_000)
def spelt_out(header: str) -> str:
    """`last service` for `Last Svc`, and `unit price` for `unitPrice`."""
    return _WORD.sub(lambda word: _MEANINGS.get(word[0], word[0]), spoken(header))
