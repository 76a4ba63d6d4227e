package jvm

import "testing"

func TestAProgramIsNamedWithoutItsArguments(t *testing.T) {
	for _, c := range []struct {
		command   string
		arguments []string
		want      string
	}{
		{"shop.Main --password=secret", []string{"java", "-cp", "lib", "shop.Main", "--password=secret"}, "shop.Main"},
		{"/my apps/shop.jar secret", []string{"java", "-jar", "/my apps/shop.jar", "secret"}, "shop.jar"},
		{"shop.Main -jar secret", []string{"java", "shop.Main", "-jar", "secret"}, "shop.Main"},
		{"", []string{"java", "-XX:-UsePerfData", "shop.Main", "secret"}, "java"},
	} {
		if got := programName(c.command, c.arguments); got != c.want {
			t.Errorf("%q is named %q, want %q", c.arguments, got, c.want)
		}
	}
}
