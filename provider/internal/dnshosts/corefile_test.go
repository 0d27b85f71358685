package dnshosts

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEntriesLeaveTheRestAlone(t *testing.T) {
	for _, corefile := range []string{
		".:53 {\n    errors\n    health {\n       lameduck 5s\n    }\n    forward . /etc/resolv.conf\n}\n",
		"corp.example:53 {\n\thosts /etc/corp\n}\n" +
			". { # all else\r\n\t# hosts are elsewhere\r\n\tcache\r\n}\r\nother:53 {\n hosts\n}",
	} {
		first, err := withHosts(corefile, map[string]string{"b.io": "192.0.2.2", "a.io": "192.0.2.1"}, &imports{})
		require.NoError(t, err)
		assert.Contains(t, first, "hosts {\n        192.0.2.1 a.io\n        192.0.2.2 b.io\n        fallthrough\n")
		second, err := withHosts(first, map[string]string{"c.io": "192.0.2.3"}, &imports{})
		require.NoError(t, err)
		assert.NotContains(t, second, "a.io")
		assert.Equal(t, 1, strings.Count(second, begin))
		restored, err := withHosts(second, nil, &imports{})
		require.NoError(t, err)
		assert.Equal(t, corefile, restored)
	}
}

func TestCorefilesThatCannotTakeEntries(t *testing.T) {
	for corefile, message := range map[string]string{
		".:53 {\n    hosts /etc/coredns/NodeHosts {\n fallthrough\n }\n}\n": "already uses the hosts plugin",
		"corp.example {\n}\n": "no server block for the root zone",
	} {
		_, err := withHosts(corefile, map[string]string{"a.io": "192.0.2.1"}, &imports{})
		assert.ErrorContains(t, err, message)
	}
}

func TestImportsAreFollowed(t *testing.T) {
	files := map[string]map[string]string{
		mainConfigMap: {"beside": "hosts{\n}\n", "circle": "import circle\nlog\n"},
		customConfigMap: {
			"a.override": "log\n",
			"b.override": "hosts {\n  192.0.2.7 db.example.com\n}\n",
			"c.server":   "corp.example {\n  hosts\n}\n",
		},
	}
	const snippets = "(quiet) {\n  log\n}\n(outer) {\n  import inner\n}\n(inner) {\n  hosts\n}\n"
	for _, test := range []struct {
		pattern string
		refusal string
		unseen  []string
	}{
		{pattern: "custom/*.override", refusal: "b.override in the ConfigMap coredns-custom"},
		{pattern: `"/etc/coredns/custom/*.override"`, refusal: "b.override in the ConfigMap coredns-custom"},
		{pattern: "./beside", refusal: "beside in the ConfigMap coredns,"},
		{pattern: "outer", refusal: "snippet inner already uses the hosts plugin"},
		{pattern: "quiet"},
		{pattern: "circle"},
		{pattern: "custom/a.*"},
		{pattern: "custom/*.server"},
		{pattern: "/mnt/more/*", unseen: []string{"/mnt/more/*"}},
	} {
		t.Run(test.pattern, func(t *testing.T) {
			imported := &imports{files: files}
			corefile := snippets + ".:53 {\n  import " + test.pattern + "\n}\n"
			_, err := withHosts(corefile, map[string]string{"a.io": "192.0.2.1"}, imported)
			if test.refusal == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, test.refusal)
			}
			assert.Equal(t, test.unseen, imported.unseen)
		})
	}
}
