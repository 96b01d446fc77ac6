package secret

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Masking anything shorter would garble ordinary output.
const minLength = 8

var (
	secretName = regexp.MustCompile(`(?i)(SECRETS?|TOKEN|PASSWORDS?|PASSWD|PASSPHRASE|CREDENTIALS?|(API|ACCESS|PRIVATE|SECRET)KEY)([^a-z]|$)` +
		`|(^|[^a-z])(KEYS?|TOKENS|PASS|AUTH|AUTHORIZATION|CREDS|PAT|JWT|COOKIE|WEBHOOK)([^a-z]|$)|_PWD$`)
	// aboutName is a variable that only says where a secret is or how it is used.
	aboutName = regexp.MustCompile(`(?i)_(SOCK|SOCKET|FILE|PATH|DIR|NAME|USER|USERNAME|TYPE|METHOD|MODE|PROVIDER|HOST|DOMAIN|ENDPOINT|HELPER|STORE|TTL|PREFIX)$` +
		`|(AUTH|TOKEN)_UR[LI]$|PUBLIC_KEY$|^GIT_CONFIG_KEY_`)
	passwordName = regexp.MustCompile(`(?i)PASS|PWD`)

	// trivial is a plain word or a small number.
	trivial = regexp.MustCompile(`^([A-Z]?[a-z]{1,11}|[A-Z]{1,11}|[0-9.]{1,11})$`)
	// stock passwords are also words of every project that uses them.
	stock = []string{"password", "postgres", "postgresql", "changeme", "database", "development", "localhost", "rabbitmq", "required", "disabled"}

	userInfo = regexp.MustCompile(`://([^\s/:@]*)(?::([^\s/]*))?@`)
	// field is a credential in a query, a connection string or a header.
	field = regexp.MustCompile(`(?i)(?:(?:password|secret|token|api[_-]?key|accountkey)=|\bbearer |api-key: *)([^\s&;,"']+)`)
)

var known struct {
	sync.Mutex
	environ []string
	secrets [][]byte
}

// current returns every form of every secret in the environment as it is now.
func current() [][]byte {
	known.Lock()
	defer known.Unlock()
	if environ := os.Environ(); !slices.Equal(environ, known.environ) {
		var all []string
		for _, entry := range environ {
			name, value, _ := strings.Cut(entry, "=")
			for _, secret := range secretsIn(name, strings.TrimSpace(value)) {
				all = append(all, forms(secret)...)
			}
		}
		slices.Sort(all)
		known.environ, known.secrets = environ, nil
		for _, form := range slices.Compact(all) {
			known.secrets = append(known.secrets, []byte(form))
		}
	}
	return known.secrets
}

func secretsIn(name, value string) []string {
	var found []string
	add := func(s string, password bool) {
		if len(s) >= minLength && !slices.Contains(stock, strings.ToLower(s)) && (password || !trivial.MatchString(s)) {
			found = append(found, s)
		}
	}
	for _, match := range userInfo.FindAllStringSubmatch(value, -1) {
		user, password := match[1], match[2]
		decoded, _ := url.PathUnescape(password)
		before := len(found)
		add(password, true)
		add(decoded, true)
		switch {
		case password == "" && len(user) >= 20: // a token in the place of a name
			add(user, false)
		case password != "" && len(found) == before: // too common to hide anywhere but here
			add(user+":"+password+"@", true)
		}
	}
	for _, match := range field.FindAllStringSubmatch(value, -1) {
		if !isPath(match[1]) {
			add(match[1], false)
		}
	}
	if !secretName.MatchString(name) || aboutName.MatchString(name) || isPath(value) {
		return found
	}
	add(value, passwordName.MatchString(name))
	if strings.Contains(value, "\n") {
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); !strings.HasPrefix(line, "-----") {
				add(line, false)
			}
		}
	}
	return found
}

// isPath tells a file's name from base64 that happens to start with a slash.
func isPath(value string) bool {
	if strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../") || strings.HasPrefix(value, "~/") {
		return true
	}
	if !filepath.IsAbs(value) || strings.Contains(value, "\n") {
		return false
	}
	top, _, _ := strings.Cut(value[1:], "/")
	_, err := os.Stat("/" + top)
	return top != "" && err == nil || filepath.Ext(value) != ""
}

// forms are secret as it is, and inside a JSON string as Go and as others write one.
func forms(secret string) []string {
	all := []string{secret}
	for _, html := range []bool{false, true} {
		var quoted strings.Builder
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(html)
		_ = encoder.Encode(secret) // any string can be encoded
		all = append(all, quoted.String()[1:quoted.Len()-len("\"\n")])
	}
	return all
}
