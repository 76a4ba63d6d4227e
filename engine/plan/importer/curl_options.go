package importer

import (
	"strings"

	"perflab/analysis/result"
)

// The options of curl, by whether they take a value and by what becomes of them.
const (
	carriedValues = " url request header user user-agent referer cookie range oauth2-bearer data data-ascii data-binary data-raw data-urlencode" +
		" json url-query form form-string upload-file max-time "
	carriedFlags = " get head location location-trusted insecure compressed globoff http2 http2-prior-knowledge next "
	// These change nothing that is sent.
	idleValues = " output output-dir write-out dump-header cookie-jar stderr trace trace-ascii trace-config create-file-mode libcurl etag-save" +
		" connect-timeout retry retry-delay retry-max-time max-redirs max-filesize keepalive-time expect100-timeout parallel-max speed-limit speed-time "
	idleFlags = " silent show-error verbose include show-headers fail fail-with-body fail-early progress-bar progress-meter buffer remote-name" +
		" remote-name-all remote-header-name remote-time create-dirs disable basic http1.1 ipv4 ipv6 keepalive tcp-nodelay tcp-fastopen raw styled-output" +
		" parallel parallel-immediate retry-connrefused retry-all-errors trace-time junk-session-cookies clobber remove-on-error sessionid ssl-no-revoke" +
		" ssl-revoke-best-effort "
	lostValues = " proxy proxy-user proxy-header proxy-cacert preproxy noproxy socks4 socks4a socks5 socks5-hostname resolve connect-to unix-socket" +
		" abstract-unix-socket interface local-port dns-servers doh-url config netrc-file aws-sigv4 limit-rate rate continue-at time-cond etag-compare" +
		" request-target cacert capath cert cert-type key key-type pass pinnedpubkey crlfile ciphers tls13-ciphers curves tls-max proto proto-redir" +
		" proto-default alt-svc hsts variable "
	lostFlags = " digest ntlm negotiate anyauth netrc netrc-optional http1.0 http0.9 http3 http3-only path-as-is post301 post302 post303 tr-encoding" +
		" tlsv1 tlsv1.0 tlsv1.1 tlsv1.2 tlsv1.3 sslv2 sslv3 ssl ssl-reqd alpn npn cert-status ca-native proxytunnel proxy-insecure proxy-basic" +
		" proxy-digest proxy-ntlm proxy-anyauth haproxy-protocol ignore-content-length crlf form-escape "

	shortOptions = " X=request H=header u=user A=user-agent e=referer b=cookie r=range d=data F=form T=upload-file m=max-time G=get I=head L=location" +
		" k=insecure g=globoff :=next o=output w=write-out D=dump-header c=cookie-jar Y=speed-limit y=speed-time s=silent S=show-error v=verbose i=include" +
		" f=fail #=progress-bar N=buffer O=remote-name J=remote-header-name R=remote-time q=disable 4=ipv4 6=ipv6 Z=parallel j=junk-session-cookies" +
		" x=proxy U=proxy-user K=config C=continue-at z=time-cond E=cert n=netrc 0=http1.0 1=tlsv1 2=sslv2 3=sslv3 p=proxytunnel "
)

func among(names, name string) bool {
	return !strings.Contains(name, " ") && name != "" && strings.Contains(names, " "+name+" ")
}

func takesValue(name string) bool { return among(carriedValues+idleValues+lostValues, name) }
func isFlag(name string) bool     { return among(carriedFlags+idleFlags+lostFlags, name) }

// curlOptions gives each option under its long name. It refuses an unknown one, whose value would pass for a URL.
func curlOptions(args []string) (options []pair, err error) {
	unknown := func(option string) error {
		return result.Invalidf("%s is no option of curl that is known here", result.Clip(option, 40)).WithFix("Correct it, or take it out of the command.")
	}
	for i := 0; i < len(args); i++ {
		arg, last := args[i], pair{}
		var hasValue bool
		switch {
		case arg == "--":
			continue
		case strings.HasPrefix(arg, "--"):
			last.name, last.value, hasValue = strings.Cut(arg[2:], "=")
			if negated, found := strings.CutPrefix(last.name, "no-"); found && isFlag(negated) {
				continue
			}
			if !takesValue(last.name) && !isFlag(last.name) {
				return nil, unknown("--" + last.name)
			}
		case strings.HasPrefix(arg, "-") && arg != "-":
			for rest := arg[1:]; rest != "" && !takesValue(last.name); rest = rest[1:] {
				if last.name != "" {
					options = append(options, pair{name: last.name})
				}
				_, after, found := strings.Cut(shortOptions, " "+rest[:1]+"=")
				if !found {
					return nil, unknown(strings.ToValidUTF8("-"+rest[:1], "?"))
				}
				last.name, _, _ = strings.Cut(after, " ")
				last.value, hasValue = rest[1:], len(rest) > 1
			}
		default:
			last, hasValue = pair{"url", arg}, true
		}
		if takesValue(last.name) && !hasValue {
			if i++; i == len(args) {
				return nil, result.Invalidf("curl's --%s has no value", last.name).WithFix("Check that all of the command was copied.")
			}
			last.value = args[i]
		}
		options = append(options, last)
	}
	return options, nil
}
