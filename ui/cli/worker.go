package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"perflab/analysis/result"
	"perflab/engine"
)

func (a *app) workerCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use: "worker", Short: "Send load for tests that other machines start", GroupID: "serve", Args: needs(0, 0),
		Long:    "Joins a fleet on NATS, and takes one test at a time. It sends load only to the hosts in --allow.",
		Example: "perflab worker --nats nats://10.0.0.5:4222 --allow staging.example.com",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := engine.Work(cmd.Context(), a.options, name, a.say); err != nil {
				return result.AsError(err)
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&a.options.Flags.Allow, "allow", nil, "host that it may send load to; repeatable")
	flags.StringVar(&name, "name", "", "what results call it (the machine's name)")
	a.addNATSFlags(flags)
	return cmd
}

func (a *app) addNATSFlags(flags *pflag.FlagSet) {
	n := &a.options.Flags.NATS
	flags.StringVar(&n.URL, "nats", "", "the NATS server of the workers ($NATS_URL)")
	flags.StringVar(&n.Creds, "nats-creds", "", "its .creds file")
	flags.StringVar(&n.CACert, "nats-cacert", "", "PEM file of the authority that signed its certificate")
	flags.StringVar(&n.Cert, "nats-cert", "", "client certificate for it, as a PEM file")
	flags.StringVar(&n.Key, "nats-key", "", "key of that certificate")
}
