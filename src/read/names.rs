//! The usual names of columns, in lower case and without punctuation.
//!
//! Each role has tiers, and the first tier with a match decides. A tier has families: within one,
//! the earlier name wins, while matches in two families fit equally.

use std::sync::LazyLock;

use hashbrown::HashSet;

type Family = &'static str;
type Tier = &'static [Family];

pub struct Role {
    /// The option that names this column, if there is one.
    pub option: Option<&'static str>,
    tiers: &'static [Tier],
}

pub const PAGE: Role = Role {
    option: Some("page"),
    tiers: &[
        &[
            "page",
            "csuristem csuri requesturi clientrequesturi requestpath requesturl \
             httprequestrequesturl pagelocation eventparamspagelocation pageurl url urloriginal \
             contextpageurl propertiesurl currenturl propertiescurrenturl pageurlpath pagepath \
             urlpath path pathname contextpagepath propertiespath request requestline uri",
        ],
        &["pagename pageid pagetitle", "screen screenname firebasescreen"],
        &["event eventname eventtype", "action", "activity"],
        &["item itemid", "product productid"],
    ],
};

pub const VISITOR: Role = Role {
    option: Some("visitor"),
    tiers: &[
        // GA4, Segment and Snowplow have `user_id` too, but fill it only after a login.
        &["userpseudoid fullvisitorid", "anonymousid", "domainuserid", "distinctid"],
        &["visitorid visitor", "clientid", "userid user uid"],
        &["customerid customer", "deviceid", "cookieid", "networkuserid", "username"],
    ],
};

pub const SESSION: Role = Role {
    option: Some("session"),
    tiers: &[&[
        "sessionid session gasessionid eventparamsgasessionid domainsessionid usersession \
         sessionkey contextsessionid",
        "visitid visit",
    ]],
};

pub const TIME: Role = Role {
    option: Some("time"),
    tiers: &[
        &["eventtimestamp derivedtstamp collectortstamp dvcecreatedtstamp startutc startlocal \
           edgestarttimestamp msec timeiso8601 timelocal"],
        &["timestamp ts", "time", "datetime", "eventtime"],
        &["timestamputc timestampms timeutc utctime unixtime epoch clicktime hittime visittime \
           occurredat originaltimestamp createdat sentat receivedat starttime"],
        &["date eventdate datelocal"],
    ],
};

pub const ORDER: Role = Role {
    option: Some("order"),
    tiers: &[&["order", "step", "seq sequence", "position", "hitnumber"]],
};

pub const DATE: Role = Role::any(&[&["date eventdate datelocal"]]);
pub const REQUEST: Role = Role::any(&[&["request requestline"]]);
pub const QUERY: Role = Role::any(&[&["csuriquery querystring args pageurlquery urlquery"]]);
pub const METHOD: Role = Role::any(&[&[
    "csmethod requestmethod httpmethod clientrequestmethod httprequestrequestmethod \
     httprequestmethod method verb",
]]);
pub const STATUS: Role = Role::any(&[&[
    "scstatus downstreamstatus edgeresponsestatus status statuscode httpstatus httpstatuscode \
     httprequeststatus httpresponsestatuscode responsestatus responsecode response",
]]);
pub const HOST: Role = Role::any(&[&[
    "xhostheader cshost requesthost clientrequesthost httphost host vhost hostname servername \
     pageurlhost urldomain",
]]);
pub const ADDRESS: Role = Role::any(&[&[
    "clientandport cip requestclientip requestremoteip requestremoteaddr clienthost clientip \
     clientaddr remoteaddr remoteip remotehost httprequestremoteip sourceip ip ipaddress \
     useripaddress contextip address client",
]]);
pub const FORWARDED: Role = Role::any(&[&[
    "httpcfconnectingip requestheaderscfconnectingip httpxforwardedfor xforwardedfor \
     requestheadersxforwardedfor requestxforwardedfor csxforwardedfor forwardedfor xff \
     proxyaddxforwardedfor httpxrealip xrealip",
]]);
pub const AGENT: Role = Role::any(&[&[
    "csuseragent httpuseragent requestheadersuseragent requestuseragent clientrequestuseragent \
     httprequestuseragent useragent useragentoriginal contextuseragent agent ua",
]]);
/// In a log these are the name given to HTTP authentication, which most requests lack.
pub const USER: Role = Role::any(&[&["remoteuser csusername clientusername user username"]]);

const ROLES: [&Role; 11] =
    [&PAGE, &VISITOR, &SESSION, &TIME, &ORDER, &METHOD, &STATUS, &HOST, &ADDRESS, &AGENT, &USER];

static USUAL: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let tiers = ROLES.into_iter().chain([&QUERY, &FORWARDED]).flat_map(|role| role.tiers);
    tiers.copied().flatten().flat_map(|family| family.split(' ')).collect()
});

impl Role {
    const fn any(tiers: &'static [Tier]) -> Self {
        Self { option: None, tiers }
    }

    /// The positions of the columns that fit best. `keys` are their names, normalised.
    pub fn best(&self, keys: &[String]) -> Vec<usize> {
        let first_of = |family: &Family| {
            family.split(' ').find_map(|name| keys.iter().position(|key| key == name))
        };
        let mut matches = self.tiers.iter().map(|tier| tier.iter().filter_map(first_of).collect());
        matches.find(|found: &Vec<usize>| !found.is_empty()).unwrap_or_default()
    }

    pub fn first(&self, keys: &[String]) -> Option<usize> {
        self.best(keys).first().copied()
    }
}

/// How many roles these columns could fill.
pub fn roles_filled(keys: &[String]) -> usize {
    if !keys.iter().any(|key| USUAL.contains(key.as_str())) {
        return 0;
    }
    let mut columns: Vec<usize> = ROLES.iter().filter_map(|role| role.first(keys)).collect();
    columns.sort_unstable();
    columns.dedup();
    columns.len()
}

/// Whether a column of this name could fill any role.
pub fn is_known(name: &str) -> bool {
    USUAL.contains(normalised(name).as_str())
}

pub fn normalised(name: &str) -> String {
    let mut key = String::with_capacity(name.len());
    for letter in name.chars().filter(|letter| letter.is_alphanumeric()) {
        if letter.is_ascii() {
            key.push(letter.to_ascii_lowercase());
        } else {
            key.extend(letter.to_lowercase());
        }
    }
    key
}

/// The column whose lists are whole sessions, if that is what the table holds.
pub fn list_of_pages(keys: &[String], are_lists: &[bool], given: Option<&str>) -> Option<usize> {
    let named = |name: &str| keys.iter().position(|key| key == name);
    let mut lists = (0..keys.len()).filter(|&column| are_lists[column]);
    let only_list = lists.next().filter(|_| lists.next().is_none());
    let column = match given {
        Some(name) => named(&normalised(name)),
        None => named("pages").filter(|&at| are_lists[at]).or(PAGE.first(keys)).or(only_list),
    };
    column.filter(|&column| are_lists[column])
}
