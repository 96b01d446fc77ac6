package secret

import (
	"slices"
	"strings"
	"testing"
)

func TestMask(t *testing.T) {
	for _, c := range []struct{ name, value, in, want string }{
		{"MY_API_KEY", "dummy-12345", "a dummy-12345 b", "a [masked] b"},
		{"PGPASSWORD", "sunshine", "sunshine", "[masked]"},
		{"npm_config__authToken", "dummy-12345", "dummy-12345", "[masked]"},
		{"MY_SECRET", "/dummy/Base64+x", "/dummy/Base64+x", "[masked]"},
		{"MY_SECRET", `du"mm<y\12`, `"du\"mm<y\\12" "du\"mm\u003cy\\12"`, `"[masked]" "[masked]"`},
		{"MY_KEY", "-----BEGIN X-----\ndummy1111\ndummy2222\n", "-----BEGIN X----- dummy2222", "-----BEGIN X----- [masked]"},
		{"MY_URL", "pg://app:dum%40my123@db/x", "pg://app:dum%40my123@db dum@my123", "pg://app:[masked]@db [masked]"},
		{"MY_URL", "pg://postgres:postgres@db", "postgres at pg://postgres:postgres@db", "postgres at pg://[masked]db"},
		{"MY_DSN", "host=db password=dummy-12345", "dummy-12345", "[masked]"},
		{name: "MY_TOKEN", value: "abc123"},
		{name: "MY_KEY", value: "production"},
		{name: "MY_PASSWORD", value: "password"},
		{name: "MAX_TOKENS", value: "10000000"},
		{name: "SSH_AUTH_SOCK", value: "agent.12345"},
		{name: "MY_CREDENTIALS", value: "/no/such/file.json"},
		{name: "GIT_AUTHOR_EMAIL", value: "me@example.com"},
		{name: "GIT_CONFIG_KEY_9", value: "safe.directory"},
		{name: "MONKEY", value: "dummy-12345"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv(c.name, c.value)
			if c.in == "" {
				c.in, c.want = c.value, c.value
			}
			if got := Mask(c.in); got != c.want {
				t.Errorf("Mask(%q) = %q, want %q", c.in, got, c.want)
			}
		})
	}
}

func TestWriterMasksHoweverTheStreamIsSplit(t *testing.T) {
	t.Setenv("A_TOKEN", "dummy-12345")
	t.Setenv("B_TOKEN", "12345-other")
	t.Setenv("C_TOKEN", "dummy-12345-longer")
	const in = "dummy-dummy-12345-other, dummy-12345-longer dummy-12345dummy-12345-lo dummy-1"
	for size := 1; size <= len(in); size++ {
		var out strings.Builder
		w := NewWriter(&out)
		for part := range slices.Chunk([]byte(in), size) {
			_, _ = w.Write(part)
		}
		const want = "dummy-[masked], [masked] [masked][masked]-lo "
		if out.String() != want || w.Flush() != nil || out.String() != want+"dummy-1" {
			t.Errorf("by %d: %q", size, &out)
		}
	}
}
