<?xml version="1.0" ?>
<!-- A made-up, healthy machine in the form of nvidia-smi's report. -->
<nvidia_smi_log>
  <driver_version>550.90.07</driver_version>
  <cuda_version>12.4</cuda_version>
  <attached_gpus>2</attached_gpus>
  <gpu id="00000000:17:00.0">
    <product_name>NVIDIA A100-SXM4-80GB</product_name>
    <serial>1650000000000</serial>
    <uuid>GPU-00000000-0000-0000-0000-000000000000</uuid>
    <persistence_mode>Disabled</persistence_mode>
    <compute_mode>Default</compute_mode>
    <mig_mode>
      <current_mig>Disabled</current_mig>
      <pending_mig>Disabled</pending_mig>
    </mig_mode>
    <pci>
      <pci_bus_id>00000000:17:00.0</pci_bus_id>
      <pci_gpu_link_info><link_widths>
        <max_link_width>16x</max_link_width><current_link_width>16x</current_link_width>
      </link_widths></pci_gpu_link_info>
    </pci>
    <clocks_event_reasons>
      <clocks_event_reason_gpu_idle>Not Active</clocks_event_reason_gpu_idle>
      <clocks_event_reason_applications_clocks_setting>Not Active</clocks_event_reason_applications_clocks_setting>
      <clocks_event_reason_sw_power_cap>Not Active</clocks_event_reason_sw_power_cap>
      <clocks_event_reason_hw_slowdown>Not Active</clocks_event_reason_hw_slowdown>
      <clocks_event_reason_hw_thermal_slowdown>Not Active</clocks_event_reason_hw_thermal_slowdown>
      <clocks_event_reason_hw_power_brake_slowdown>Not Active</clocks_event_reason_hw_power_brake_slowdown>
      <clocks_event_reason_sync_boost>Not Active</clocks_event_reason_sync_boost>
      <clocks_event_reason_sw_thermal_slowdown>Not Active</clocks_event_reason_sw_thermal_slowdown>
    </clocks_event_reasons>
    <fb_memory_usage>
      <total>81920 MiB</total>
      <used>0 MiB</used>
      <free>81920 MiB</free>
    </fb_memory_usage>
    <utilization>
      <gpu_util>0 %</gpu_util>
      <memory_util>0 %</memory_util>
    </utilization>
    <ecc_mode>
      <current_ecc>Enabled</current_ecc>
      <pending_ecc>Enabled</pending_ecc>
    </ecc_mode>
    <ecc_errors>
      <volatile><sram_correctable>0</sram_correctable><sram_uncorrectable>0</sram_uncorrectable>
        <dram_correctable>0</dram_correctable><dram_uncorrectable>0</dram_uncorrectable></volatile>
      <aggregate><sram_correctable>0</sram_correctable><sram_uncorrectable>0</sram_uncorrectable>
        <dram_correctable>0</dram_correctable><dram_uncorrectable>0</dram_uncorrectable></aggregate>
    </ecc_errors>
    <remapped_rows>
      <remapped_row_corr>0</remapped_row_corr>
      <remapped_row_unc>0</remapped_row_unc>
      <remapped_row_pending>No</remapped_row_pending>
      <remapped_row_failure>No</remapped_row_failure>
    </remapped_rows>
    <temperature>
      <gpu_temp>35 C</gpu_temp>
    </temperature>
    <gpu_power_readings>
      <power_draw>60.00 W</power_draw>
      <current_power_limit>400.00 W</current_power_limit>
      <requested_power_limit>400.00 W</requested_power_limit>
      <default_power_limit>400.00 W</default_power_limit>
      <min_power_limit>100.00 W</min_power_limit>
      <max_power_limit>400.00 W</max_power_limit>
    </gpu_power_readings>
    <clocks>
      <graphics_clock>1410 MHz</graphics_clock>
      <mem_clock>1593 MHz</mem_clock>
    </clocks>
    <applications_clocks>
      <graphics_clock>1410 MHz</graphics_clock>
      <mem_clock>1593 MHz</mem_clock>
    </applications_clocks>
    <default_applications_clocks>
      <graphics_clock>1410 MHz</graphics_clock>
      <mem_clock>1593 MHz</mem_clock>
    </default_applications_clocks>
    <max_clocks>
      <graphics_clock>1410 MHz</graphics_clock>
      <mem_clock>1593 MHz</mem_clock>
    </max_clocks>
    <processes></processes>
  </gpu>
  <gpu id="00000000:37:00.0">
    <product_name>NVIDIA A100-SXM4-80GB</product_name>
    <serial>1650000000001</serial>
    <uuid>GPU-00000000-0000-0000-0000-000000000001</uuid>
    <persistence_mode>Disabled</persistence_mode>
    <compute_mode>Default</compute_mode>
    <mig_mode>
      <current_mig>Disabled</current_mig>
      <pending_mig>Disabled</pending_mig>
    </mig_mode>
    <pci>
      <pci_bus_id>00000000:37:00.0</pci_bus_id>
      <pci_gpu_link_info><link_widths>
        <max_link_width>16x</max_link_width><current_link_width>16x</current_link_width>
      </link_widths></pci_gpu_link_info>
    </pci>
    <clocks_event_reasons>
      <clocks_event_reason_gpu_idle>Not Active</clocks_event_reason_gpu_idle>
      <clocks_event_reason_applications_clocks_setting>Not Active</clocks_event_reason_applications_clocks_setting>
      <clocks_event_reason_sw_power_cap>Not Active</clocks_event_reason_sw_power_cap>
      <clocks_event_reason_hw_slowdown>Not Active</clocks_event_reason_hw_slowdown>
      <clocks_event_reason_hw_thermal_slowdown>Not Active</clocks_event_reason_hw_thermal_slowdown>
      <clocks_event_reason_hw_power_brake_slowdown>Not Active</clocks_event_reason_hw_power_brake_slowdown>
      <clocks_event_reason_sync_boost>Not Active</clocks_event_reason_sync_boost>
      <clocks_event_reason_sw_thermal_slowdown>Not Active</clocks_event_reason_sw_thermal_slowdown>
    </clocks_event_reasons>
    <fb_memory_usage>
      <total>81920 MiB</total>
      <used>0 MiB</used>
      <free>81920 MiB</free>
    </fb_memory_usage>
    <utilization>
      <gpu_util>0 %</gpu_util>
      <memory_util>0 %</memory_util>
    </utilization>
    <ecc_mode>
      <current_ecc>Enabled</current_ecc>
      <pending_ecc>Enabled</pending_ecc>
    </ecc_mode>
    <ecc_errors>
      <volatile><sram_correctable>0</sram_correctable><sram_uncorrectable>0</sram_uncorrectable>
        <dram_correctable>0</dram_correctable><dram_uncorrectable>0</dram_uncorrectable></volatile>
      <aggregate><sram_correctable>0</sram_correctable><sram_uncorrectable>0</sram_uncorrectable>
        <dram_correctable>0</dram_correctable><dram_uncorrectable>0</dram_uncorrectable></aggregate>
    </ecc_errors>
    <remapped_rows>
      <remapped_row_corr>0</remapped_row_corr>
      <remapped_row_unc>0</remapped_row_unc>
      <remapped_row_pending>No</remapped_row_pending>
      <remapped_row_failure>No</remapped_row_failure>
    </remapped_rows>
    <temperature>
      <gpu_temp>35 C</gpu_temp>
    </temperature>
    <gpu_power_readings>
      <power_draw>60.00 W</power_draw>
      <current_power_limit>400.00 W</current_power_limit>
      <requested_power_limit>400.00 W</requested_power_limit>
      <default_power_limit>400.00 W</default_power_limit>
      <min_power_limit>100.00 W</min_power_limit>
      <max_power_limit>400.00 W</max_power_limit>
    </gpu_power_readings>
    <clocks>
      <graphics_clock>1410 MHz</graphics_clock>
      <mem_clock>1593 MHz</mem_clock>
    </clocks>
    <applications_clocks>
      <graphics_clock>1410 MHz</graphics_clock>
      <mem_clock>1593 MHz</mem_clock>
    </applications_clocks>
    <default_applications_clocks>
      <graphics_clock>1410 MHz</graphics_clock>
      <mem_clock>1593 MHz</mem_clock>
    </default_applications_clocks>
    <max_clocks>
      <graphics_clock>1410 MHz</graphics_clock>
      <mem_clock>1593 MHz</mem_clock>
    </max_clocks>
    <processes></processes>
  </gpu>
</nvidia_smi_log>
