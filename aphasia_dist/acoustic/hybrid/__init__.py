"""The hybrid recognizer of Qin et al., section 2.2: features, i-vectors and the TDNN-BLSTM."""
