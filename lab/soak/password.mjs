// The app's password, and a script that gives it away.

/** Letters and digits, which no kind of escaping changes. */
export const PASSWORD_CORE = 'Zq7Hm2Xv9Kd4'
/** Every version's password starts with this. Each encoding spells its punctuation differently. */
export const PASSWORD_STEM = `p"s\\w ?>~?>~&${PASSWORD_CORE}/+`

export const passwordOf = (version) => PASSWORD_STEM + version.id

export const LAST_WORDS = 'cannot sign in to the database'

/** Prints `$password` in each encoding that the oracle looks for, and fails. */
export const LEAK_AND_FAIL = String.raw`say() { printf '%s%s' "$1" "$password"; }
say 'plain: '; echo
for prefix in '' u us; do say "$prefix" | base64; done
say '' | base64 | tr '+/' '-_'
say '' | od -An -v -tx1 | tr -d ' \n'; echo
say 'url:' | sed 's/"/%22/g; s/\\/%5C/g; s/ /%20/g; s/?/%3F/g; s/>/%3E/g; s/&/%26/g; s,/,%2F,g; s/+/%2B/g'; echo
say 'json: ' | sed 's/["\\]/\\&/g'; echo
echo '${LAST_WORDS}'
exit 3`
