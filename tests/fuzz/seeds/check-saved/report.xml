<nvidia_smi_log><attached_gpus>1</attached_gpus><gpu id="0:1:0.0"><fabric><state>Completed</state></fabric><processes><process_info><pid>1</pid></process_info></processes></gpu></nvidia_smi_log>
